#pragma once

#include <string_view>
#include <vector>

namespace jcl::cli {

class CommandLine;

/// A flag of one command.
struct Flag {
    std::string_view name;
    std::string_view placeholder; ///< Stands for the value; empty if it takes none.
    std::string_view help;
    bool repeatable = false;
};

/// One of jcl's commands. Its flags and its help text come from here.
struct Command {
    std::string_view name;
    std::string_view usage;
    std::string_view summary; ///< Empty for one that only `jcl launch` runs.
    std::vector<Flag> flags;

    /// Returns the exit status, or throws.
    int (*run)(const CommandLine&);

    /// The one setting that it takes as a flag; if empty, it takes all of a client's.
    std::string_view onlySetting = {};

    /// Whether its operands are another program's command line, so that its own flags end at the first.
    bool wrapsProgram = false;
};

Command runCommand();
Command devicesCommand();
Command statusCommand();
Command doctorCommand();
Command keygenCommand();
Command launchCommand();
Command benchCommand();
Command nodeCommand();
Command rankCommand();

} // namespace jcl::cli
