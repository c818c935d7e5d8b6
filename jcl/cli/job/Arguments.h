#pragma once

#include <jcl/Argument.h>
#include <jcl/cli/job/Workspace.h>

#include <functional>

namespace jcl::cli {

/// One item of a step's "args", with its numbers worked out.
struct StepArgument {
    const NamedBuffer* buffer;      ///< Null for a value or local memory.
    std::function<Argument()> bind; ///< Makes the argument. Swaps may change its buffer between calls.
};

/// Mistakes throw JobFileError.
StepArgument readArgument(const Node& node, Workspace& workspace);

} // namespace jcl::cli
