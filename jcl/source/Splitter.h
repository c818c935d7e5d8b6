#pragma once

#include <jcl/protocol/NdRange.h>
#include <jcl/protocol/Signature.h>

#include <string>
#include <vector>

// Rewrites a program so that a chunk of a range, on windows of its buffers, behaves as it would in the whole range.
//
// A rewritten kernel takes its own arguments; then, for each global or constant pointer, a `ulong` with the offset in
// the buffer at which the window begins; then a `Frame`.

namespace jcl::source {

/// The whole job's range, and where one launch begins in it. Laid out as in kernels/split.cl.
struct Frame {
    protocol::NdRange::Extent offset;
    protocol::NdRange::Extent size;
    protocol::NdRange::Extent groups;
    protocol::NdRange::Extent firstGroup;
};

std::string splitName(std::size_t kernel);

/// Returns the rewritten text, and sets each signature's `observesGroup`. A kernel that cannot be rewritten gets a
/// `splitObstacle`, and must come from the original program. If the rewriting misses a call, the result fails to build.
std::string rewriteForSplitting(const std::string& preprocessed, std::vector<protocol::Signature>& signatures);

/// The parameters whose types only the compiler knows: typedefs, structs and enums.
std::vector<protocol::Parameter*> opaqueParameters(std::vector<protocol::Signature>& signatures, bool pointers);

inline constexpr const char* typeProbeName = "jcl_types_";

/// A kernel to add to a rewritten program. It takes a `global ulong*`, and writes two words for each parameter: the
/// size of its type, and its JCL_TYPE_CODE.
std::string typeProbeOf(const std::vector<protocol::Parameter*>& parameters);

inline constexpr const char* fillerName = "jcl_filler_";

/// Adds a parameter named `fillerName` to each kernel that has none. Every line keeps its number.
std::string fillEmptyKernels(const std::string& text);

} // namespace jcl::source
