#pragma once

#include <jcl/Options.h>
#include <jcl/cli/Command.h>

#include <map>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace jcl::cli {

/// The command line is wrong, so nothing was tried.
class UsageError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The words after a command's name, sorted into its flags, settings and operands. Mistakes throw UsageError.
class CommandLine {
public:
    CommandLine(const Command& command, std::span<const std::string> words);

    /// What `jcl COMMAND --help` prints.
    static std::string help(const Command& command);

    [[nodiscard]] bool has(const std::string& flag) const { return _flags.contains(flag); }

    /// The value of a flag, which must have been given.
    [[nodiscard]] const std::string& value(const std::string& flag) const { return _flags.at(flag).front(); }

    /// The values of a repeatable flag.
    [[nodiscard]] std::vector<std::string> values(const std::string& flag) const {
        return has(flag) ? _flags.at(flag) : std::vector<std::string>();
    }

    /// The values of a repeatable flag, each written NAME=VALUE.
    [[nodiscard]] std::map<std::string, std::string> assignments(const std::string& flag) const;

    /// The settings given as flags.
    [[nodiscard]] const Options& options() const { return _options; }

    [[nodiscard]] const std::vector<std::string>& operands() const { return _operands; }

    /// Throws if there are more than `count` operands.
    void allowOperands(std::size_t count) const;

private:
    std::map<std::string, std::vector<std::string>> _flags;
    Options _options;
    std::vector<std::string> _operands;
};

} // namespace jcl::cli
