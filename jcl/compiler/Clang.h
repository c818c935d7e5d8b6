#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace jcl::compiler {

/// Newer Clangs make errors of these warnings, even with -w. Device compilers and the host's may well accept the code.
inline constexpr std::array lenientFlags{"-Wno-implicit-function-declaration", "-Wno-implicit-int",
                                         "-Wno-incompatible-pointer-types"};

/// Runs a program on `input`, and returns its output. None if it fails; its messages go to standard error, or to the
/// descriptor `errors`. Throws jcl::Error if a signal ends it, since that does not show that the input is wrong.
std::optional<std::string> runProgram(const std::vector<std::string>& command, const std::string& input = {},
                                      int errors = -1);

/// The same for Clang.
std::optional<std::string> runClang(std::vector<std::string> arguments, const std::string& input = {}, int errors = -1);

} // namespace jcl::compiler
