#pragma once

#include <jcl/plan/policy/GridView.h>

namespace jcl::plan {

/// The bytes that would move if a device ran some units of a job.
struct Traffic {
    enum class View : std::uint8_t {
        Now,
        Amortized, ///< A move that later jobs will profit from counts less, the longer its buffer has been in use.
        Streamed   ///< The device can keep none of the slices.
    };

    Traffic(const GridView& grid, const Work& work, DeviceId device, Interval span, View view = View::Now);

    double wholeIn = 0;    ///< Needed by every chunk.
    double slicedIn = 0;   ///< In proportion to the units.
    double moving = 0;     ///< The part of `slicedIn` that is a share leaving another device; nothing hides it.
    double out = 0;        ///< Results, which will have to be fetched to the client.
    double toClient = 0;   ///< Like `out`, but amortized in every view.
    bool iterated = false; ///< Jobs have changed some sliced input.
    bool resident = false; ///< Some sliced input has been on the devices since the application last touched it.
};

/// The seconds that merging adds if a device runs some units of a job beside other devices. It assumes the worst: that
/// their changes interleave.
struct MergeCost {
    MergeCost(const GridView& grid, const Work& work, DeviceId device, Interval span);

    double own = 0;        ///< To make the device's copies and to scan them.
    double travelling = 0; ///< For its changes, and for the merged buffer's return if jobs keep changing that.
};

} // namespace jcl::plan
