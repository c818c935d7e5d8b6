#pragma once

#include <jcl/protocol/Macros.h>
#include <jcl/source/Cpp.h>

// Turning cpp's output into the text that a device builds.
//
// A device's macro is defined as a *stand-in*, a word that is afterwards replaced by the macro's name. So the text does
// not depend on how a vendor spells FLT_MAX, or renames `sin`. A macro gets its real value only if its stand-in reaches
// a condition, a pasted word or a string.

namespace jcl::source {

/// A program as preprocessed for one device.
struct Preprocessed {
    std::string text; ///< Its only directives are `#pragma` and `#undef`.
    LineMap lines;
    std::string log = {}; ///< With the user's files and lines.
    bool failed = false;
    bool expanded = false; ///< Macros may have been expanded in it.
};

/// Pragmas to put before an expanded text. They turn off warnings that Clang would not give for code from a macro.
std::string withoutMacroWarnings();

std::string standInFor(std::string_view macro);

/// The device macros for which a run of cpp turned out to need real values.
struct MacroNeeds {
    explicit MacroNeeds(const CppResult& result);

    protocol::MacroNames evaluated; ///< Conditions took them for 0, since they were not defined.
    protocol::MacroNames expanded;  ///< Their stand-ins reached a condition, a pasted word or a string.
};

/// The text without line markers and stand-ins. `standIns` are the macros that had one.
Preprocessed finishOutput(const CppResult& result, const SourceFiles& sources, const protocol::MacroNames& standIns);

} // namespace jcl::source
