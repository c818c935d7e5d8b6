#pragma once

#include <jcl/protocol/Ids.h>

#include <string>
#include <vector>

namespace jcl::protocol {

/// The measured cost of a kernel's runs that had the same size and arguments.
struct Sample {
    std::vector<double> point; ///< See `plan::pointOf`.
    double cost = 0;           ///< The logarithm of the seconds for one work-item.
    std::uint64_t runs = 1;
};

/// The measurements of one kernel on one device. With no device, one sample has the number of all the kernel's jobs in
/// the last grid, and as its point the logarithm of the first one's work-items. With no kernel, the last such entry
/// names the device on which the program's loop ran, or none if that was split.
struct KernelHistory {
    std::string kernel;
    std::string device;
    std::vector<Sample> samples = {}; ///< The oldest first.
    double secondsElsewhere = 0;      ///< The seconds that the kernel has run elsewhere since it last ran here.
};

/// The measurements of one program's kernels.
struct ProgramHistory {
    ProgramId program;
    std::vector<KernelHistory> kernels = {};
};

} // namespace jcl::protocol
