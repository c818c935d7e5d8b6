#pragma once

#include <jcl/compiler/kernel/Flow.h>

#include <map>

namespace jcl::compiler {

/// Finds the atomics that hand out the entries of lists: they add 1, and their results only decide where some writes go
/// and whether those happen. Maps each such write, and each such atomic too, to the atomic.
std::map<Value, Value> ticketsIn(const Flow& flow);

} // namespace jcl::compiler
