#pragma once

#include <jcl/Argument.h>
#include <jcl/cli/job/Workspace.h>

namespace jcl::cli {

/// The kernel argument that one item of a step's "args" describes. Mistakes throw JobFileError.
Argument readArgument(const Node& node, Workspace& workspace);

} // namespace jcl::cli
