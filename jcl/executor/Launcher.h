#pragma once

#include <jcl/executor/Compiler.h>
#include <jcl/executor/Window.h>
#include <jcl/protocol/Instruction.h>

namespace jcl::executor {

/// Enqueues a launch, and adds an event for each call that this takes. `windows` has an entry for each argument.
/// Only one thread at a time may launch a program's kernels.
void enqueueLaunch(const Driver& driver, const cl::CommandQueue& queue, BuiltProgram& program,
                   const protocol::Launch& launch, const std::vector<WindowPointer>& windows,
                   std::vector<cl::Event>& events);

} // namespace jcl::executor
