#pragma once

#include <map>
#include <string>
#include <vector>

namespace jcl::test {

struct CommandResult {
    int status; ///< As a shell gives it; 124 if it took more than two minutes.
    std::string out;
    std::string err;
};

/// Runs a program to its end, with no input. `environment` is added to this process's.
CommandResult runCommand(const std::vector<std::string>& words,
                         const std::map<std::string, std::string>& environment = {});

} // namespace jcl::test
