#pragma once

#include <jcl/source/CppOutput.h>

#include <functional>

namespace jcl::source {

/// Gives one device's answer for each of the names.
using MacroLookup = std::function<protocol::Macros(const protocol::MacroNames&)>;

/// The program as that device's compiler would read it. The result depends on nothing of the device but its answers.
/// Throws jcl::Error if the preprocessor cannot be run.
Preprocessed preprocess(const SourceFiles& sources, const MacroLookup& lookUp);

/// The same for a text that is preprocessed but for JCL's own additions, which paste no macro of a device's.
Preprocessed preprocessGenerated(const Preprocessed& generated, const std::string& options, const MacroLookup& lookUp);

} // namespace jcl::source
