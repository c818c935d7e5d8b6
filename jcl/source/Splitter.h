#pragma once

#include <jcl/protocol/NdRange.h>
#include <jcl/protocol/Signature.h>

#include <string>
#include <vector>

// Rewrites a program so that a chunk of a range, on windows of its buffers, behaves as it would in the whole range.
//
// A rewritten kernel takes its own arguments; then, for each global or constant pointer, a `ulong` with the offset in
// the buffer at which the window begins; then a `Frame`. With zeros for all those, it does what the original does.

namespace jcl::source {

/// What the work-item functions add to a chunk's own answers to give those of the whole range. Laid out as in
/// kernels/split.cl. A chunk is not placed by its global offset, since PoCL would then compile the kernel again.
struct Frame {
    protocol::NdRange::Extent globalId = {};
    protocol::NdRange::Extent globalSize = {};
    protocol::NdRange::Extent groupId = {};
    protocol::NdRange::Extent numGroups = {};
};

/// Returns the rewritten text, in which every line keeps its number, and sets each signature's `observesGroup`. A
/// kernel whose chunks could go wrong gets a `splitObstacle`. If the rewriting misses a call, the result fails to
/// build.
std::string rewriteForSplitting(const std::string& preprocessed, std::vector<protocol::Signature>& signatures);

/// The parameters whose types only the compiler knows: typedefs, structs and enums.
std::vector<protocol::Parameter*> opaqueParameters(std::vector<protocol::Signature>& signatures, bool pointers);

inline constexpr const char* typeProbeName = "jcl_types_";

/// A kernel to add to a rewritten program. It takes a `global ulong*`, and writes two words for each parameter: the
/// size of its type, and its JCL_TYPE_CODE.
std::string typeProbeOf(const std::vector<protocol::Parameter*>& parameters);

/// Adds a parameter to each kernel that has none. Every line keeps its number.
std::string fillEmptyKernels(const std::string& text);

/// The size of a parameter that one of these functions has added to a kernel; 0 for any other name.
std::size_t sizeOfAdded(std::string_view parameter);

} // namespace jcl::source
