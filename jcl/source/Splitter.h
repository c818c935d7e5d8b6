#pragma once

#include <jcl/protocol/NdRange.h>
#include <jcl/protocol/Signature.h>

#include <string>
#include <vector>

// A program is rewritten so that a part of a range, on windows of its buffers, behaves as it would in the whole.
//
// A rewritten kernel takes its own arguments; then a `ulong` for each global or constant pointer, the place in the
// buffer at which the window begins; then a `Frame`.

namespace jcl::source {

/// The whole job, and the place in it of one launch. Laid out as in kernels/split.cl.
struct Frame {
    protocol::NdRange::Extent offset;
    protocol::NdRange::Extent size;
    protocol::NdRange::Extent groups;
    protocol::NdRange::Extent firstGroup;
};

/// The new name of the kernel with that index.
std::string splitName(std::size_t kernel);

/// Sets each signature's `observesGroup`. A kernel that cannot be rewritten gets a `splitObstacle`, and has to be taken
/// from the original. A call that the rewriting misses makes the result fail to build.
std::string rewriteForSplitting(const std::string& preprocessed, std::vector<protocol::Signature>& signatures);

/// The parameters whose types only the compiler knows: typedefs, structs and enums.
std::vector<protocol::Parameter*> opaqueParameters(std::vector<protocol::Signature>& signatures, bool pointers);

inline constexpr const char* typeProbeName = "jcl_types_";

/// A kernel to add to a rewritten program. It takes a `global ulong*`, and writes two words for each parameter: the
/// size of its type, and its JCL_TYPE_CODE.
std::string typeProbeOf(const std::vector<protocol::Parameter*>& parameters);

inline constexpr const char* fillerName = "jcl_filler_";

/// Gives each kernel that has no parameter one named `fillerName`. Every line keeps its number.
std::string fillEmptyKernels(const std::string& text);

} // namespace jcl::source
