#pragma once

#include <jcl/protocol/Ids.h>
#include <jcl/protocol/KernelCall.h>

#include <functional>

namespace jcl::protocol {

/// The predicted seconds until a job would end on one device.
struct Forecast {
    DeviceId device;
    double waiting = 0; ///< For its input, and for other work on the device.
    double moving = 0;  ///< For transfers and messages that the wait does not hide.
    double running = 0;
    bool guessed = true; ///< The kernel has never run there.

    [[nodiscard]] double total() const { return waiting + moving + running; }
};

/// Where a job ran whole, and why.
struct Placement {
    enum class Reason : std::uint8_t { Alone, Soonest, Yielding, Migrating, Exploring, Rotation, ShortestQueue };

    std::shared_ptr<const KernelCall> call = {}; ///< Null if no single device was chosen.
    DeviceId device = {};
    Reason reason = Reason::Alone;
    std::vector<Forecast> forecasts = {};

    /// A line for the reason, and one for each forecast. Empty if there is no call.
    [[nodiscard]] std::string explain(const std::function<std::string(DeviceId)>& nameOf) const;
};

} // namespace jcl::protocol
