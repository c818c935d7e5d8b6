#pragma once

#include <jcl/Options.h>

namespace jcl::cli {

/// `jcl bench`: takes the four `Measures` on each device of the grid, and prints them as a table or one JSON object.
/// Returns the exit status. A failure or a wrong result throws jcl::Error before anything is printed.
int bench(const Options& options, bool json);

} // namespace jcl::cli
