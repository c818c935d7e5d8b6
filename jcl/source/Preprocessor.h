#pragma once

#include <jcl/source/CppOutput.h>

#include <functional>

namespace jcl::source {

/// Gives one device's definition of each of the names.
using MacroLookup = std::function<protocol::Macros(const protocol::MacroNames&)>;

/// Preprocesses the program as the device's compiler would. The result depends on the device only through `lookUp`.
/// Throws jcl::Error if the preprocessor cannot be run.
Preprocessed preprocess(const SourceFiles& sources, const MacroLookup& lookUp);

/// Preprocesses the code that JCL has added to a preprocessed text. That code pastes no macro of a device.
Preprocessed preprocessGenerated(const Preprocessed& generated, const std::string& options, const MacroLookup& lookUp);

} // namespace jcl::source
