#pragma once

#include <transport/Ranks.h>

namespace jcl::ranks {

/// Forwards the first rank's standard input, the only one that mpirun feeds, to all ranks. Every rank must call it.
void shareInput(transport::Ranks& ranks);

} // namespace jcl::ranks
