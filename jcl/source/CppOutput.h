#pragma once

#include <jcl/protocol/Macros.h>
#include <jcl/source/Cpp.h>

// What becomes of the preprocessor's output.
//
// A device's macro is defined as a *stand-in*, a word that afterwards turns back into the macro's name. So the text
// does not depend on how a vendor spells FLT_MAX, or renames `sin`. Only a macro whose stand-in gets into a condition,
// a pasted word or a string must be defined as what it really is.

namespace jcl::source {

/// A program as one device reads it.
struct Preprocessed {
    std::string text; ///< Its only directives are `#pragma` and `#undef`.
    LineMap lines;
    std::string log = {}; ///< With the user's files and lines.
    bool failed = false;
    bool expanded = false; ///< Macros may have been expanded in it.
};

/// To go before an expanded text. Clang gives these warnings only for code that does not come from a macro.
std::string withoutMacroWarnings();

std::string standInFor(std::string_view macro);

/// What a run has shown to be lacking.
struct MacroNeeds {
    explicit MacroNeeds(const CppResult& result);

    protocol::MacroNames evaluated; ///< Conditions took them for 0, since they were not defined.
    protocol::MacroNames expanded;  ///< Their stand-ins did not do.
};

/// The text without line markers and stand-ins. `standIns` are the macros that had one.
Preprocessed finishOutput(const CppResult& result, const SourceFiles& sources, const protocol::MacroNames& standIns);

} // namespace jcl::source
