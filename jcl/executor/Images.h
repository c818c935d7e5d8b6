#pragma once

#include <jcl/executor/Window.h>
#include <jcl/protocol/Instruction.h>

namespace jcl::executor {

// An image's pixels are stored in a window, like any data. Kernels get a copy, which is an image of the vendor's.

/// The image to pass to a kernel. Enqueues a copy from the window if the window has changed since the last copy.
cl::Memory imageFor(const Driver& driver, const cl::CommandQueue& queue, const Window& window,
                    const protocol::LaunchArgument& argument);

/// Enqueues a copy of the image that `launch` writes back to its window.
void copyImageBack(const Driver& driver, const cl::CommandQueue& queue, const Window& window,
                   const protocol::LaunchArgument& argument, protocol::InstructionId launch, Events* events);

} // namespace jcl::executor
