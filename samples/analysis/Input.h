#pragma once

#include <jcl/cli/data/Array.h>

#include <span>
#include <string>

namespace sample {

/// Reads a .npy file or a picture. float16, which few devices compute in, becomes float32.
jcl::data::Array load(const std::string& path);

/// Fills `values` with the elements of a loaded array, from element `first` on.
void widen(const jcl::data::Array& array, std::size_t first, std::span<double> values);

} // namespace sample
