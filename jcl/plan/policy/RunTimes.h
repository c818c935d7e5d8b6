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

    /// For this very call, which is at that `point`, and not for the usual one of its kernel and size. A kernel that
    /// has run nowhere gets a nominal time.
    RunTimes(const GridView& grid, const Work& work, const Point& point);

    /// At the speed that the device has in a share of the job. 0 if no device has run the job.
    [[nodiscard]] double on(DeviceId device) const { return _times[device.value].seconds; }
    /// With no other device taking part.
    [[nodiscard]] double alone(DeviceId device) const { return on(device) / _times[device.value].interference; }
    [[nodiscard]] double least() const { return _least; }

    [[nodiscard]] bool isGuessed(DeviceId device) const { return _times[device.value].guessed; }

    /// Like `on`, but a very slow device's time is raised by twice its noise, so that it rarely finishes last.
    [[nodiscard]] double cautiouslyOn(DeviceId device) const { return on(device) * _times[device.value].caution; }

    /// The relative standard error of `on`.
    [[nodiscard]] double error(DeviceId device) const { return _times[device.value].error; }

private:
    struct Time {
        double seconds = 0;
        double error = 0.1; // unless it was measured in this grid: the devices may be busier today
        double interference = 1;
        bool showsLaunch = false; // more than the work
        bool guessed = true;
        double caution = 1;
        double correction = 1; // the measured time, over the guess from the device's power
    };

    void poolAlike(const GridView& grid, const Work& work);
    void guessTheRest(const GridView& grid, const Work& work, const RunTimes* similar);

    std::vector<Time> _times; // by device
    double _least = 0;
};

} // namespace jcl::plan
