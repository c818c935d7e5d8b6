#pragma once

#include <jcl/Grid.h>
#include <jcl/Job.h>
#include <jcl/Program.h>
#include <tests/bench/workloads/Workload.h>

#include <functional>
#include <vector>

namespace jcl::benchmarks {

/// Where and how a job runs. The defaults are a user's: every device, and the adaptive policy.
struct Placement {
    std::vector<Device> devices = {};
    Policy policy = {};
};

/// The grid's first device, and a CPU if it has one besides.
Placement firstAndCpu(const Grid& grid);

/// Gives the buffer of bytes that stands for an array.
using BufferSource = std::function<AnyBuffer(const Array&)>;

/// The launch as a job of `program`.
Job jobFor(const Program& program, const Launch& launch, const Placement& placement, const BufferSource& bufferFor);

/// Prints what each device did.
void trace(const Report& report);

/// How a job was shared, for a note.
std::string sharesOf(const Report& report);

} // namespace jcl::benchmarks
