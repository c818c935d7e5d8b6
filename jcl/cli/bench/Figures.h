#pragma once

#include <jcl/Grid.h>

namespace jcl::cli {

/// The four `Measures` of one device.
struct Figures {
    Device device;
    double waitMicroseconds;
    double streamMicroseconds;
    double exchangeMicroseconds;
    std::size_t bulkBytes;
    double borrowedRate;
    double ownedRate;
};

/// A failure or a wrong result throws jcl::Error.
std::vector<Figures> measureEach(const Grid& grid);

} // namespace jcl::cli
