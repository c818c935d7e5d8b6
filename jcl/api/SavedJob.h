#pragma once

#include <jcl/Archive.h>
#include <jcl/data/SealedFile.h>

namespace jcl::detail {

inline constexpr data::SealedFormat savedJobFormat{"jcl-job-1\n", "saved job"};

/// The bytes that remain to be loaded, if the archive is a saved job. No other archive tells, and gives UINT64_MAX.
std::uint64_t bytesLeftIn(const Archive& archive);

} // namespace jcl::detail
