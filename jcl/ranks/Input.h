#pragma once

#include <transport/Ranks.h>

namespace jcl::ranks {

/// From now on every rank reads the first one's standard input, which alone mpirun feeds. Every rank must call it.
void shareInput(transport::Ranks& ranks);

} // namespace jcl::ranks
