#pragma once

#include <jcl/protocol/Ids.h>

#include <string>
#include <vector>

namespace jcl::protocol {

/// The runs of a kernel that had the same size and arguments.
struct Sample {
    std::vector<double> point; ///< See `plan::pointOf`.
    double cost = 0;           ///< The logarithm of the seconds for one work-item.
    std::uint64_t runs = 1;
};

/// What is known of one kernel on one device.
struct KernelHistory {
    std::string kernel;
    std::string device;
    std::vector<Sample> samples = {}; ///< The oldest first.
    double neglect = 0;               ///< The seconds for which the kernel has since run elsewhere.
};

/// The same for the kernels of one program.
struct ProgramHistory {
    ProgramId program;
    std::vector<KernelHistory> kernels = {};
};

} // namespace jcl::protocol
