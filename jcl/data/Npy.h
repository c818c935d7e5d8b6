#pragma once

#include <jcl/data/Array.h>
#include <jcl/data/InputFile.h>

#include <string>

namespace jcl::data {

/// Reads NumPy's format, versions 1 to 3, into C order and this machine's byte order. `bool` becomes uint8, and a
/// complex number two floats in a further dimension.
Array readNpy(const InputFile& file, bool mayMap = false);

struct NpyContents {
    Layout layout;      ///< As `readNpy` gives it.
    std::size_t offset; ///< Of the elements.
    bool isNative;      ///< They lie in the file as they would in memory.
};
NpyContents describeNpy(const InputFile& file);

bool beginsLikeNpy(const InputFile& file);

/// What precedes the elements in a .npy file of that layout.
std::string npyHeader(const Layout& layout);

} // namespace jcl::data
