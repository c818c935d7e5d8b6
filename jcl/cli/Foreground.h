#pragma once

#include <jcl/cli/SignalTrap.h>

#include <string>
#include <vector>

namespace jcl::cli {

/// Runs a program with this process's files and signals, and returns its status as a shell gives it.
int runProgram(std::vector<std::string> words, const SignalTrap& trap);

} // namespace jcl::cli
