#pragma once

#include <jcl/plan/policy/JobView.h>

namespace jcl::plan {

/// Foresees when a job that runs whole would end on each of its devices.
class Forecaster {
public:
    /// The seconds that a device has been promised to jobs that come first and have not started.
    struct Reservation {
        double seconds = 0;
        bool unknown = false; ///< It may be far more.
    };
    using Reservations = std::vector<Reservation>; ///< By device.

    struct Estimate : Forecast {
        double queued = 0;     ///< Until the device has done the work before it.
        double ready = 0;      ///< Until its input has been made.
        double fetching = 0;   ///< To bring that there.
        double harm = 0;       ///< What its delaying other clients counts for.
        bool building = false; ///< The device does not have the program yet.
        bool unknown = false;  ///< `running` may be far off.
        bool blind = false;    ///< So may `queued`.
        bool follows = false;  ///< The last launch on the device makes its input.

        [[nodiscard]] double cost() const { return total() + harm; }
    };

    Forecaster(const GridView& grid, const JobView& job) : _grid(grid), _job(job) {}

    /// For the devices that suit, and those that still build. The job has waited so long for them.
    [[nodiscard]] std::vector<Estimate> estimates(const Reservations& reservations, double waited);

private:
    /// The launch that makes the last of its input.
    struct Input {
        double seconds = 0;
        std::optional<DeviceId> device = {};
    };

    [[nodiscard]] std::vector<Estimate> runs();
    [[nodiscard]] double powerOf(DeviceId device) const;
    [[nodiscard]] Input input() const;
    [[nodiscard]] double stretchOn(DeviceId device) const { return 1 + _grid.members[device].load.duty; }

    const GridView& _grid;
    const JobView& _job;

    Point _point;
};

} // namespace jcl::plan
