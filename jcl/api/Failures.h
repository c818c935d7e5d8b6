#pragma once

#include <jcl/plan/Outcome.h>
#include <jcl/source/LineMap.h>

namespace jcl::detail {

/// Throws the public exception for a failure, if there is one. `lines` translates a build log in its message.
void throwIf(const plan::FailurePointer& failure, const source::LineMap& lines = {});

} // namespace jcl::detail
