#pragma once

#include <jcl/compiler/kernel/Flow.h>
#include <jcl/protocol/Merging.h>

#include <map>

namespace jcl::compiler {

/// Whether nothing that a kernel does depends on the value.
bool isUnused(Value value);

/// The operator of a built-in atomic that has a commutative one, whatever becomes of its result. Otherwise `None`.
protocol::Combiner operatorOf(const Builtin& atomic);

/// Finds the instructions that do nothing but combine a value into memory: commutative atomics whose results are
/// unused, and the loads and atomics of the usual loops that add a float by compare-and-swap or by exchange.
std::map<Value, protocol::Combiner> combinersIn(const Flow& flow);

} // namespace jcl::compiler
