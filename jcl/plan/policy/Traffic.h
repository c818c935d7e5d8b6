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

} // namespace jcl::plan
