#pragma once

#include <jcl/protocol/Macros.h>
#include <jcl/source/SourceFiles.h>

// Which macros a device is asked for, and how.

namespace jcl::source {

/// The names whose meaning on a device may change what a program becomes.
struct MacroUses {
    explicit MacroUses(const SourceFiles& sources, bool withPasted = true);

    protocol::MacroNames all;
    protocol::MacroNames tested; ///< Those of them that stand in a condition.
};

/// Whether a device may be asked for it. The names of JCL and of the preprocessor itself mean the same everywhere.
bool isDeviceMacro(std::string_view name);

/// Whether it is one of Clang's tests, such as `__has_builtin`.
bool isFeatureTest(std::string_view name);

/// The name that stands for such a test of that operand. It is defined where the test holds.
std::string featureName(std::string_view test, std::string_view operand);

/// Is defined where the driver takes `\"` in an option for a quote that stays.
inline constexpr const char* escapedQuotesName = "JCL_KEEPS_ESCAPED_QUOTES";

/// A program that tells a device's macros.
struct MacroProbe {
    explicit MacroProbe(const protocol::MacroNames& names);

    /// Its kernel exists only if one of the names is defined. It takes a `global char*` and that buffer's size as a
    /// `uint`, and writes a text that ends in a zero.
    static constexpr const char* kernel = "jcl_macros";

    /// Those that are defined, from that text.
    static protocol::Macros definedIn(std::string_view written);

    std::string text;
    std::string options; ///< To add to the program's own.
};

} // namespace jcl::source
