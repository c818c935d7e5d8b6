#pragma once

#include <jcl/plan/policy/GridView.h>

namespace jcl::plan {

/// A rough measure of how fast a device should be for so many work-items of a kernel that it has never run.
double powerOf(const DeviceInfo& device, std::uint64_t items);

/// How long all of one job would take on each device.
class RunTimes {
public:
    RunTimes() = default;
    /// A device that has not run the job gets a guess from its power. If it has run the job that is `similar`, the
    /// guess is corrected by how far off it would have been there.
    RunTimes(const GridView& grid, const Work& work, const RunTimes* similar = nullptr);

    /// 0 if no device has run the job.
    [[nodiscard]] double on(DeviceId device) const { return _times[device.value].seconds; }
    [[nodiscard]] double least() const { return _least; }

    /// Like `on`, but a very slow device's time is raised by twice its noise, so that it rarely finishes last.
    [[nodiscard]] double cautiouslyOn(DeviceId device) const { return on(device) * _times[device.value].caution; }

    /// The relative standard error of `on`.
    [[nodiscard]] double error(DeviceId device) const { return _times[device.value].error; }

private:
    struct Time {
        double seconds = 0;
        double error = 0;
        double caution = 1;
        double correction = 1; // the measured time, over the guess from the device's power
    };

    void poolAlike(const GridView& grid, const Work& work);

    std::vector<Time> _times; // by device
    double _least = 0;
};

} // namespace jcl::plan
