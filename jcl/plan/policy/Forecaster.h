#pragma once

#include <jcl/plan/policy/JobView.h>
#include <jcl/plan/policy/Strategy.h>

namespace jcl::plan {

/// Predicts when a job would end under a strategy, by adding to its price the wait for its input and its devices. A job
/// that follows no loop takes the strategy with the least `cost`, whether it can split or not.
class Forecaster {
public:
    /// Its `device` is the strategy's home.
    struct Estimate : Forecast {
        double queued = 0;    ///< Seconds until the devices have finished earlier work.
        double ready = 0;     ///< Seconds until the job's input has been computed.
        double fetching = 0;  ///< Seconds of transfers and messages, if nothing hid them.
        double harm = 0;      ///< The penalty for delaying other clients.
        bool follows = false; ///< The last launch on the device computes the job's input.

        [[nodiscard]] double cost() const { return total() + harm; }
    };

    Forecaster(const GridView& grid, const JobView& job);

    /// `reserved` is the time of work that goes first on the devices, and has not started.
    [[nodiscard]] Estimate estimate(const PricedStrategy& priced, double reserved = 0) const;

    /// Whether no launch has yet to compute the job's input.
    [[nodiscard]] bool isIndependent() const { return !_inputFrom; }
    /// The device whose last launch computes the job's input, if any.
    [[nodiscard]] std::optional<DeviceId> followed() const {
        return _inputFrom && _inputSeconds >= waitOn(*_inputFrom) ? _inputFrom : std::nullopt;
    }

private:
    void await(InstructionId writer);
    [[nodiscard]] double waitOn(DeviceId device, InstructionId last = {UINT64_MAX}) const;

    const GridView& _grid;
    double _inputSeconds = 0;           // until the last of the input has been computed
    std::optional<DeviceId> _inputFrom; // where that happens
};

} // namespace jcl::plan
