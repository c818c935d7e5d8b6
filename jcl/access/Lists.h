#pragma once

#include <jcl/access/Path.h>

namespace jcl::access {

/// Recognizes a list: a buffer that is only written, in entries whose numbers come from one counter.
///
/// Joining the parts' lists moves whole fields, so an entry must get the same fields whenever its number is below
/// their bounds. Returns how to join the buffer of that argument, or none if that cannot be proved.
std::optional<protocol::Merging> asList(LaunchContext& launch, std::size_t argument);

/// The atomic that gives a write its entry's number. Null if the access is no such write.
const Access* counterOf(const KernelSummary& kernel, const Access& write);

} // namespace jcl::access
