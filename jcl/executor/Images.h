#pragma once

#include <jcl/executor/Window.h>
#include <jcl/protocol/Instruction.h>

namespace jcl::executor {

// An image's pixels lie in a window, like any data. Kernels get a copy in the driver's own form.

/// The image for a kernel. Enqueues the copy from the window, if that has changed.
cl::Memory imageFor(const Driver& driver, const cl::CommandQueue& queue, const Window& window,
                    const protocol::LaunchArgument& argument);

/// Enqueues the copy to the window of what that launch writes.
void keepImage(const Driver& driver, const cl::CommandQueue& queue, const Window& window,
               const protocol::LaunchArgument& argument, protocol::InstructionId launch, Events* events);

} // namespace jcl::executor
