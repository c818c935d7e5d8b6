#pragma once

#include <jcl/data/SignalTrap.h>

#include <string>
#include <vector>

namespace jcl::cli {

/// Runs a program with this process's open files, forwards signals to it, and returns its status as a shell would.
int runProgram(const std::vector<std::string>& words, const data::SignalTrap& trap);

} // namespace jcl::cli
