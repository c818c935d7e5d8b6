#pragma once

#include <jcl/data/Array.h>

#include <string>

namespace sample {

/// Reads a .npy file or a picture. float16, which few devices compute in, becomes float32.
jcl::data::Array load(const std::string& path);

} // namespace sample
