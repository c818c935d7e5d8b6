#pragma once

#include <tests/bench/workloads/Workload.h>

#include <CL/opencl.hpp>

#include <functional>
#include <string>
#include <vector>

// What the hand-written baselines share.

namespace jcl::benchmarks {

/// The devices of every platform.
std::vector<cl::Device> allDevices();

/// As a plain program takes it. Throws if workers are named, and it is none of theirs.
cl::Device firstDevice();

/// The first device of that name. Throws if there is none.
cl::Device deviceNamed(const std::string& name);

/// Builds the source, and returns one of its kernels.
cl::Kernel build(const cl::Context& context, const std::string& source, const std::string& name);

/// One or two sizes.
cl::NDRange toRange(const std::vector<std::size_t>& sizes);

/// Gives the kernel the launch's parameters. The caller keeps the buffers alive.
void setArguments(cl::Kernel& kernel, const Launch& launch, const std::function<cl::Buffer(const Array&)>& bufferFor);

} // namespace jcl::benchmarks
