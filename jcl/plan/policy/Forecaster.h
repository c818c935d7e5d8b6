#pragma once

#include <jcl/plan/policy/JobView.h>

namespace jcl::plan {

/// Predicts when a job that runs unsplit would end on each of its devices.
class Forecaster {
public:
    /// The time on a device that is reserved for jobs that go first and have not started.
    struct Reservation {
        double seconds = 0;
        bool unknown = false; ///< The real time may be far longer.
    };
    using Reservations = std::vector<Reservation>; ///< By device.

    struct Estimate : Forecast {
        double queued = 0;     ///< Seconds until the device has finished earlier work.
        double ready = 0;      ///< Seconds until the job's input has been computed.
        double fetching = 0;   ///< Seconds to bring the input to the device.
        double returning = 0;  ///< Seconds that the results would take the network, to the client or the loop's home.
        double harm = 0;       ///< The penalty for delaying other clients.
        bool building = false; ///< The device does not have the program yet.
        bool unknown = false;  ///< `running` may be far off.
        bool blind = false;    ///< `queued` may be far off.
        bool follows = false;  ///< The last launch on the device computes the job's input.

        [[nodiscard]] double cost() const { return total() + harm; }
    };

    Forecaster(const GridView& grid, const JobView& job) : _grid(grid), _job(job) {}

    /// An estimate for each device that is suitable or still building. `waited` is how long the job has waited so far.
    [[nodiscard]] std::vector<Estimate> estimates(const Reservations& reservations, double waited);

private:
    /// When and where the last of the job's input will have been computed.
    struct Input {
        double seconds = 0;
        std::optional<DeviceId> device = {};
    };

    [[nodiscard]] std::vector<Estimate> runs();

    [[nodiscard]] Input input() const;
    [[nodiscard]] double stretchOn(DeviceId device) const { return 1 + _grid.members[device].load.duty; }

    const GridView& _grid;
    const JobView& _job;
    Point _point;
};

} // namespace jcl::plan
