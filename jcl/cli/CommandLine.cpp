#include <jcl/cli/CommandLine.h>

#include <jcl/cli/job/Suggestion.h>
#include <jcl/settings/Flags.h>
#include <jcl/settings/Settings.h>

#include <Poco/Util/HelpFormatter.h>
#include <Poco/Util/OptionException.h>
#include <Poco/Util/OptionProcessor.h>
#include <Poco/Util/OptionSet.h>
#include <fmt/core.h>

#include <algorithm>
#include <sstream>
#include <utility>

namespace jcl::cli {
namespace {

using Poco::Util::Option;
using Poco::Util::OptionSet;

OptionSet optionsOf(const Command& command) {
    OptionSet options;
    for (const Flag& flag : command.flags) {
        Option option(std::string(flag.name), "", std::string(flag.help));
        if (!flag.placeholder.empty())
            option.argument(std::string(flag.placeholder));
        options.addOption(option.repeatable(flag.repeatable));
    }
    OptionSet settings;
    settings::addOptions(settings, false);
    for (const Option& setting : settings)
        if (command.onlySetting.empty() || setting.fullName() == command.onlySetting)
            options.addOption(setting);
    options.addOption(Option("help", "h", "Prints this text"));
    return options;
}

const settings::Setting* findSetting(const std::string& name) {
    const auto found = std::ranges::find(settings::table(), name, &settings::Setting::name);
    return found == settings::table().end() ? nullptr : &*found;
}

/// POCO also takes abbreviations, which the next new flag would make ambiguous.
bool isSpelledOut(const std::string& word, const OptionSet& options) {
    const std::string flag = word.substr(0, word.find('='));
    return word == "--" || word == "-h" ||
           std::ranges::any_of(options, [&](const Option& option) { return flag == "--" + option.fullName(); });
}

std::string unknownFlag(const std::string& word, const OptionSet& options) {
    std::vector<std::string> flags;
    for (const Option& option : options)
        flags.push_back("--" + option.fullName());
    return unknownName("flag", word.substr(0, word.find('=')), {flags.begin(), flags.end()});
}

} // namespace

CommandLine::CommandLine(const Command& command, std::span<const std::string> words) {
    const OptionSet options = optionsOf(command);
    Poco::Util::OptionProcessor processor(options);
    processor.setUnixStyle(true);
    std::string current;
    bool awaitsValue = false;
    bool afterSwitch = false;
    try {
        for (const std::string& word : words) {
            if (std::exchange(afterSwitch, false) && (word == "on" || word == "off" || word == "named"))
                throw UsageError(fmt::format("write {}={}, with no space", current, word));
            current = word;
            std::string name;
            std::string value;
            if ((command.wrapsProgram && !_operands.empty()) || !processor.process(word, name, value)) {
                _operands.push_back(word);
                continue;
            }
            if (!awaitsValue && !isSpelledOut(word, options))
                throw UsageError(unknownFlag(word, options));
            awaitsValue = name.empty();
            const settings::Setting* setting = findSetting(name);
            afterSwitch = setting != nullptr && setting->isSwitch() && value.empty();
            if (setting != nullptr)
                _options.set(name, afterSwitch ? "on" : value);
            else if (!name.empty())
                _flags[name].push_back(value);
        }
        processor.checkRequired();
    } catch (const Poco::Util::UnknownOptionException&) {
        throw UsageError(unknownFlag(current, options));
    } catch (const Poco::Util::AmbiguousOptionException&) {
        throw UsageError(unknownFlag(current, options));
    } catch (const Poco::Util::OptionException& error) {
        throw UsageError(error.displayText());
    }
}

std::string CommandLine::help(const Command& command) {
    const OptionSet options = optionsOf(command);
    Poco::Util::HelpFormatter formatter(options);
    formatter.setUnixStyle(true);
    formatter.setWidth(100);
    formatter.setCommand(fmt::format("jcl {}", command.name));
    formatter.setUsage(std::string(command.usage));
    formatter.setHeader(fmt::format("{}.", command.summary));
    std::ostringstream text;
    formatter.format(text);
    return text.str();
}

std::map<std::string, std::string> CommandLine::assignments(const std::string& flag) const {
    std::map<std::string, std::string> assigned;
    for (const std::string& text : values(flag)) {
        const std::size_t equals = text.find('=');
        if (equals == std::string::npos || equals == 0 || equals + 1 == text.size())
            throw UsageError(fmt::format("--{} takes NAME=VALUE, not \"{}\"", flag, text));
        if (!assigned.emplace(text.substr(0, equals), text.substr(equals + 1)).second)
            throw UsageError(fmt::format("--{} names \"{}\" twice", flag, text.substr(0, equals)));
    }
    return assigned;
}

void CommandLine::allowOperands(std::size_t count) const {
    if (_operands.size() > count)
        throw UsageError(fmt::format("unexpected argument \"{}\"", _operands[count]));
}

} // namespace jcl::cli
