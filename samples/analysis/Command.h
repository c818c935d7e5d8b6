#pragma once

#include "../common/Sample.h"

#include <map>
#include <string>
#include <vector>

namespace sample {

struct Flag {
    std::string name;  ///< Such as "--bins".
    std::string value; ///< What the help calls its value. Empty for a flag that takes none.
    std::string help;
};

/// The command line of a program that analyses one file. A mistake in it throws UsageError.
class Command {
public:
    /// The program's `main`. It adds --balance, --repeatable and --help to the flags.
    static int run(int argc, char** argv, const char* usage, const char* summary, std::vector<Flag> flags,
                   void (*body)(const Command&));

    /// The file to analyse.
    [[nodiscard]] const std::string& input() const { return _input; }

    [[nodiscard]] bool has(const std::string& flag) const { return _values.contains(flag); }

    /// The value of a flag, which must have been given.
    [[nodiscard]] const std::string& text(const std::string& flag) const { return _values.at(flag); }

    [[nodiscard]] std::size_t whole(const std::string& flag, std::size_t fallback, std::size_t least,
                                    std::size_t most) const;

    /// Finite numbers with commas between them, as many as `fallback` has.
    [[nodiscard]] std::vector<double> reals(const std::string& flag, std::vector<double> fallback) const;

    /// A reduction over `count` elements that follows --balance and --repeatable.
    [[nodiscard]] jcl::Reduction reduction(const jcl::Program& program, const std::string& function,
                                           std::size_t count) const;

    [[nodiscard]] const jcl::Policy& policy() const { return _policy; }

private:
    Command(const Arguments& words, const std::vector<Flag>& flags);

    std::string _input;
    std::map<std::string, std::string> _values;
    jcl::Policy _policy;
};

} // namespace sample
