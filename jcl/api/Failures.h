#pragma once

#include <jcl/protocol/Outcome.h>
#include <jcl/source/LineMap.h>

namespace jcl::detail {

/// Throws the public exception for a failure, if there is one. `lines` translates a build log in its message.
void throwIf(const protocol::FailurePointer& failure, const source::LineMap& lines = {});

} // namespace jcl::detail
