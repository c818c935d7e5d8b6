#pragma once

#include <string_view>

namespace jcl::data {

/// How to turn a stored picture upright: mirror it as said, then swap its axes.
struct Orientation {
    bool mirrorX = false;
    bool mirrorY = false;
    bool swapAxes = false;

    /// What a camera recorded in a JPEG file's Exif data. Any other file, and damaged Exif data, is upright.
    static Orientation of(std::string_view file);
};

} // namespace jcl::data
