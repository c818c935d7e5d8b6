#pragma once

#include <tests/differential/Kernels.h>

#include <CL/opencl.hpp>

#include <map>

namespace jcl::differential {

/// A context with all devices of the first platform, a queue for each, and a program's kernels. What the driver tells
/// the context goes to standard output, in lines that begin with `driver:`.
struct Devices {
    explicit Devices(const std::vector<Kernel>& program);

    cl::Context context;
    std::vector<cl::CommandQueue> queues;
    std::map<std::string, cl::Kernel> kernels;
};

} // namespace jcl::differential
