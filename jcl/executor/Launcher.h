#pragma once

#include <jcl/executor/Compiler.h>
#include <jcl/executor/Window.h>
#include <jcl/protocol/Instruction.h>

#include <optional>

namespace jcl::executor {

/// The range that the vendor gets for a chunk, if one clEnqueueNDRangeKernel can run it.
std::optional<protocol::NdRange> singleCallOf(const protocol::Launch& launch);

/// Enqueues a launch, which may take several calls. `windows` has an entry for each argument.
/// Only one thread at a time may launch a program's kernels.
void enqueueLaunch(const Driver& driver, const cl::CommandQueue& queue, BuiltProgram& program,
                   protocol::InstructionId id, const protocol::Launch& launch,
                   const protocol::PooledVector<WindowPointer>& windows, Events* events);

} // namespace jcl::executor
