#pragma once

#include <jcl/plan/policy/GridView.h>

namespace jcl::plan {

/// The bytes that would move if a device ran some units of a job now.
class Traffic {
public:
    Traffic(const GridView& grid, const Work& work, DeviceId device, Interval span);

    /// The seconds for so many bytes to come to the device from the input's place, if that takes the network. Else 0.
    [[nodiscard]] double secondsOverNetwork(double bytes) const { return bytes * _networkSecondsPerByte; }
    [[nodiscard]] double secondsOverNetwork() const { return secondsOverNetwork(wholeIn + slicedIn + out); }

    /// The seconds for any bytes to come to the device from the input's place, or to go back.
    [[nodiscard]] double seconds(double bytes) const { return bytes * _secondsPerByte; }

    double wholeIn = 0;    ///< Needed by every chunk.
    double slicedIn = 0;   ///< In proportion to the units.
    double out = 0;        ///< Results, which may have to come back.
    bool resident = false; ///< Some sliced input has been on the devices since the application last touched it.

private:
    double _secondsPerByte;
    double _networkSecondsPerByte = 0;
};

/// The seconds that merging adds if a device runs some units of a job beside other devices. It assumes the worst: that
/// their changes interleave.
struct MergeCost {
    MergeCost(const GridView& grid, const Work& work, DeviceId device, Interval span);

    double own = 0;          ///< To make the device's copies and to scan them.
    double changedBytes = 0; ///< Which travel to the device that merges them.
};

} // namespace jcl::plan
