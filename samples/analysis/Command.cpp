#include "Command.h"

#include <fmt/core.h>

#include <algorithm>

namespace sample {
namespace {

template <class Number> bool parse(std::string_view text, Number& value) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc() && end == text.data() + text.size();
}

} // namespace

int Command::run(int argc, char** argv, const char* usage, const char* summary, std::vector<Flag> flags,
                 void (*body)(const Command&)) {
    flags.push_back(
        {"--balance", "POLICY", "a policy as for jcl run, such as adaptive (the default), even or shortest-queue"});
    flags.push_back({"--repeatable", "", "give the same bits in every run on the same devices"});
    flags.push_back({"--help", "", "print this text"});
    return statusOf(usage, [&] {
        const Arguments words(argv + 1, argv + argc);
        if (std::ranges::find(words, "--help") == words.end())
            return body(Command(words, flags));
        fmt::print("usage: {}\n{}\n\n", usage, summary);
        for (const Flag& flag : flags)
            fmt::print("  {:24}{}\n", flag.name + " " + flag.value, flag.help);
    });
}

Command::Command(const Arguments& words, const std::vector<Flag>& flags) {
    for (auto word = words.begin(); word != words.end(); ++word) {
        if (!word->starts_with('-')) {
            if (!_input.empty())
                throw UsageError("too many arguments");
            _input = *word;
            continue;
        }
        const std::string name = word->substr(0, word->find('='));
        const auto flag = std::ranges::find(flags, name, &Flag::name);
        if (flag == flags.end())
            throw UsageError("unknown flag " + name);
        std::string value;
        if (name != *word)
            value = word->substr(name.size() + 1);
        else if (!flag->value.empty() && word + 1 != words.end() && !word[1].starts_with("--"))
            value = *++word;
        if (value.empty() != flag->value.empty())
            throw UsageError(name + (value.empty() ? " needs a value" : " takes no value"));
        if (!_values.emplace(name, value).second)
            throw UsageError(name + " is given twice");
    }
    if (_input.empty())
        throw UsageError("name a file to read");
    try {
        if (has("--balance"))
            _policy = jcl::Policy::parse(text("--balance"));
    } catch (const jcl::ArgumentError& error) {
        throw UsageError(error.what());
    }
}

std::size_t Command::whole(const std::string& flag, std::size_t fallback, std::size_t least, std::size_t most) const {
    std::size_t value = fallback;
    if (has(flag) && (!parse(text(flag), value) || value < least || value > most))
        throw UsageError(fmt::format("{} takes a whole number from {} to {}, not '{}'", flag, least, most, text(flag)));
    return value;
}

std::vector<double> Command::reals(const std::string& flag, std::vector<double> fallback) const {
    if (!has(flag))
        return fallback;
    std::string_view rest = text(flag);
    for (double& value : fallback) {
        const std::string_view part = &value == &fallback.back() ? rest : rest.substr(0, rest.find(','));
        if (!parse(part, value) || !std::isfinite(value))
            throw UsageError(fmt::format("{} takes {}, not '{}'", flag,
                                         fallback.size() == 1
                                             ? "a finite number"
                                             : fmt::format("{} finite numbers, separated by commas", fallback.size()),
                                         text(flag)));
        rest.remove_prefix(std::min(part.size() + 1, rest.size()));
    }
    return fallback;
}

jcl::Reduction Command::reduction(const jcl::Program& program, const std::string& function, std::size_t count) const {
    return jcl::Reduction(program, function).range(count).balance(_policy).repeatable(has("--repeatable"));
}

} // namespace sample
