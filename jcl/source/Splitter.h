#pragma once

#include <jcl/protocol/NdRange.h>
#include <jcl/protocol/Signature.h>

#include <string>
#include <vector>

// A program is rewritten so that a part of a range, on windows of its buffers, behaves as it would in the whole.
//
// Each kernel gets a wrapper. That takes the kernel's arguments, with a `ulong` after each global or constant pointer:
// the place in the buffer at which the window begins. Its last argument is a `Frame`.

namespace jcl::source {

/// The whole job, and the place in it of one launch. Laid out as in kernels/split.cl.
struct Frame {
    protocol::NdRange::Extent offset;
    protocol::NdRange::Extent size;
    protocol::NdRange::Extent groups;
    protocol::NdRange::Extent firstGroup;
};

/// The name of the wrapper of the kernel with that index.
std::string wrapperName(std::size_t kernel);

/// Takes a `global ulong*`, and writes two words for each of `opaqueParameters`: its size and its JCL_TYPE_CODE.
inline constexpr const char* typeProbeName = "jcl_types_";

/// The parameters whose types only the compiler knows: typedefs, structs and enums.
std::vector<protocol::Parameter*> opaqueParameters(std::vector<protocol::Signature>& signatures);

/// The program with its wrappers and the type probe. A kernel that can have no wrapper gets a `splitObstacle`.
/// Whatever the rewriting misses makes the result fail to build; it never gives a wrong value.
std::string rewriteForSplitting(const std::string& text, std::vector<protocol::Signature>& signatures);

} // namespace jcl::source
