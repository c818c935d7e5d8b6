#pragma once

#include <jcl/plan/policy/Forecaster.h>

namespace jcl::plan {

/// Chooses the device for a job that runs unsplit. While every device has work, the choice is deferred: a late choice
/// is better informed, and shorter jobs may then go first.
class Placer {
public:
    /// The time for which each device has been passed over is kept in the `history`, so that it outlasts the grid.
    Placer(const GridView& grid, const JobView& job, PolicyState& state, History& history)
        : _grid(grid), _job(job), _state(state), _history(history) {}

    /// Gives devices to those of the waiting jobs that should start now. Returns whether there are any.
    static bool placeSome(const GridView& grid, std::vector<Placer*> waiting);

    /// Whether the job has a device, which can still run it.
    [[nodiscard]] bool placed() const { return placement.call && _job.find(placement.device) != nullptr; }
    /// When to try again, if the job is not placed.
    [[nodiscard]] double reviewAt() const { return _reviewAt; }

    /// A job that is too short to repay estimates goes to its only device, to its loop's if that is free, or behind the
    /// launch that computes its input. Returns whether it has gone.
    bool placeIfTiny();

    /// Places a job that has started. The job stays without a device only if it should wait for a build.
    void placeNow();

    /// Places the job by round robin or by the shortest queue.
    void placeBy(Balancing::Kind policy);

    /// The predicted time of the run on the chosen device; 0 if unknown.
    [[nodiscard]] double expectedSeconds() const { return _expectedSeconds; }

    Placement placement; ///< The decision.

private:
    /// The time on a device that is reserved for jobs that go first and have not started.
    struct Reservation {
        double seconds = 0;
        bool unknown = false; ///< The real time may be far longer.
    };
    using Reservations = std::vector<Reservation>; ///< By device.

    struct Estimate : Forecaster::Estimate {
        bool building = false; ///< The device does not have the program yet.
        bool blind = false;    ///< `queued` may be far off.
    };
    struct Choice {
        const Estimate* estimate;
        Placement::Reason reason;
        double stake = 0; ///< The seconds that exploring should lose.
    };

    [[nodiscard]] std::optional<DeviceId> obviousDevice() const;
    [[nodiscard]] std::vector<Estimate> estimateAll(const Reservations& reservations, double waited) const;
    bool consider(Reservations& reservations, bool mayWait);
    [[nodiscard]] bool isUnknown(const Estimate& estimate) const;
    [[nodiscard]] Choice choose(const std::vector<Estimate>& estimates);
    [[nodiscard]] double slackOf(const Estimate& chosen) const;
    void settle(const std::vector<Estimate>& estimates, Choice choice);

    const GridView& _grid;
    const JobView& _job;
    PolicyState& _state;
    History& _history;
    std::optional<double> _since; // when the job began to wait only for a device
    double _due = 0;              // waiting jobs are placed in the order of this time
    double _reviewAt = 0;
    std::pair<DeviceId, double> _reservation;
    double _expectedSeconds = 0;
};

} // namespace jcl::plan
