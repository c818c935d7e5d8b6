#pragma once

#include <jcl/protocol/Outcome.h>

namespace jcl::plan {

// The planner uses the protocol's types throughout.
using namespace protocol; // NOLINT(google-build-using-namespace)

/// `count / size`, rounded up.
constexpr std::uint64_t divideUp(std::uint64_t count, std::uint64_t size) {
    return (count / size) + (count % size != 0 ? 1 : 0);
}

} // namespace jcl::plan
