#pragma once

#include <jcl/protocol/Macros.h>
#include <jcl/source/SourceFiles.h>

// Which macros a device is asked for, and how.

namespace jcl::source {

/// The names whose definitions on a device may change how a program is preprocessed.
struct MacroUses {
    explicit MacroUses(const SourceFiles& sources, bool withPasted = true);

    protocol::MacroNames all;
    protocol::MacroNames tested; ///< Those that appear in a condition.
};

/// Whether a device may be asked for the name. JCL's names and the preprocessor's own mean the same everywhere.
bool isDeviceMacro(std::string_view name);

/// Whether the name is one of Clang's feature tests, such as `__has_builtin`.
bool isFeatureTest(std::string_view name);

/// A macro name that stands for a feature test of that operand. It is defined where the test holds.
std::string featureName(std::string_view test, std::string_view operand);

/// A macro that is defined if the driver keeps `\"` in a build option as a quote in the value.
inline constexpr const char* escapedQuotesName = "JCL_KEEPS_ESCAPED_QUOTES";

/// A program that reports a device's macros.
struct MacroProbe {
    explicit MacroProbe(const protocol::MacroNames& names);

    /// The kernel exists only if one of the names is defined. It takes a `global char*` and that buffer's size as a
    /// `uint`, and writes a null-terminated text.
    static constexpr const char* kernel = "jcl_macros";

    /// Parses the kernel's text into the macros that are defined.
    static protocol::Macros definedIn(std::string_view written);

    std::string text;
    std::string options; ///< To add to the program's own.
};

} // namespace jcl::source
