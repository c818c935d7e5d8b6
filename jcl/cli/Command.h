#pragma once

#include <string_view>
#include <vector>

namespace jcl::cli {

class CommandLine;

/// A flag of one command.
struct Flag {
    std::string_view name;
    std::string_view placeholder; ///< What the help calls its value. Empty for a flag that takes none.
    std::string_view help;
    bool repeatable = false;
};

/// One of jcl's commands. Its flags and its help text come from here.
struct Command {
    std::string_view name;
    std::string_view usage;
    std::string_view summary; ///< Empty for an internal command, which only `jcl launch` runs.
    std::vector<Flag> flags;  ///< POCO needs each name before those that begin with it.

    /// Returns the exit status, or throws.
    int (*run)(const CommandLine&);

    /// The only setting that the command accepts as a flag. If empty, it accepts every client setting.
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
