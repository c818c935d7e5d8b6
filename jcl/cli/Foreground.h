#pragma once

#include <jcl/data/SignalTrap.h>

#include <string>
#include <vector>

namespace jcl::cli {

/// Runs a program with this process's files and signals, and returns its status as a shell gives it.
int runProgram(std::vector<std::string> words, const data::SignalTrap& trap);

} // namespace jcl::cli
