#include <jcl/settings/Settings.h>

#include <jcl/Error.h>

#include <Poco/AutoPtr.h>
#include <Poco/Environment.h>
#include <Poco/NumberParser.h>
#include <Poco/RegularExpression.h>
#include <Poco/String.h>
#include <Poco/StringTokenizer.h>
#include <Poco/Util/PropertyFileConfiguration.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace jcl::settings {
namespace {

constexpr std::array rows{
    Setting{"workers", "LIST", "", true, false,
            "The workers to use, as host[:port] separated by commas; 'local' is this process's own devices"},
    Setting{"devices", "FILTER", "", true, true,
            "The devices to use, such as 'gpu' or 'vendor=nvidia,host=node1,doubles,count=2'"},
    Setting{"require", "WHICH", "any", true, false,
            "'any' opens a grid with the workers that answer, and warns of the others; 'all' needs every one"},
    Setting{"recovery", "STATE", "on", true, false,
            "'on' runs again what a lost worker takes with it; 'off' fails it, and keeps no checkpoints"},
    Setting{"patience", "SECONDS", "30", true, false,
            "How long after a loss a job waits for a device, if none is left that can run it"},
    Setting{"checkpoint-memory", "SIZE", "256M", true, false,
            "The memory for the copies that recovery keeps; the rest go to the cache folder"},
    Setting{"key-file", "FILE", "", true, true, "The grid's key, if not jcl/key in the XDG configuration folder"},
    Setting{"encrypt", "WHAT", "network", true, true,
            "'network' encrypts all that leaves a machine; 'all' also bulk data on loopback; 'control', on a worker "
            "in a trusted network, leaves bulk data in the clear"},
    Setting{"cores", "N", "0", true, true,
            "The cores that this machine's CPU device uses; 0 is all, less those that feed its GPUs"},
    Setting{"memory", "SIZE", "0", true, true,
            "The memory that one client may take on each of this machine's devices, such as 512M or 8G; 0 is all"},
    Setting{"cache", "FOLDER", "", true, true,
            "Where this machine keeps built programs and the history, if not jcl in the XDG cache folder"},
    Setting{"present-as", "TYPE", "real", true, false,
            "'gpu' has the OpenCL driver present every device as a GPU, for programs that take no other"},
    Setting{"single-device", "STATE", "off", true, false,
            "'on' has the OpenCL driver show one device, whose kernels run wherever they end first; 'named' also gives "
            "it the name and vendor of its first member"},
    Setting{"placement", "POLICY", "adaptive", true, false,
            "How that device places its kernels: adaptive, or for comparison round-robin or shortest-queue"},
    Setting{"split", "WHEN", "adaptive", true, false,
            "When that device, or a program from jclc, splits what is proved to allow it: adaptive, always or never"},
    Setting{"inference", "STATE", "on", true, false,
            "'on' has jclc, if it is installed, find what kernels touch; 'off' goes by declarations alone"},
    Setting{"poison", "STATE", "off", true, false,
            "'on', for testing, overwrites a device's stale bytes before each launch, so that no kernel finds them "
            "right by luck"},
    Setting{"history", "STATE", "on", true, false,
            "'on' keeps the times of kernels in the cache folder for later runs; 'off' neither reads nor writes them"},
    Setting{"explain", "STATE", "off", true, false,
            "'on' says on standard error why each job that runs whole went where it did, and where each loop of a "
            "program from jclc ran"},
    Setting{
        "compare", "WHAT", "all", true, false,
        "What the ranks of a replicated program compare: 'all', or only 'commands' and not the bytes that it writes"},
    Setting{"trace", "FILE", "", true, false,
            "Where to write a timeline of every kernel and transfer, in the Chrome trace format that Perfetto opens"},
    Setting{"listen", "HOST:PORT", "127.0.0.1:7420", false, true,
            "Where the worker listens; 0.0.0.0 is every interface, and port 0 any free one of the ports"},
    Setting{"ports", "A-B", "", false, true,
            "The ports of the worker's executors, if not the 500 after its own (with port 0, any)"},
    Setting{"http", "WHERE", "off", false, true,
            "'on' shows the worker's status, metrics and health at http://127.0.0.1:7419/; or a PORT on loopback, or "
            "HOST:PORT"},
    Setting{"nice", "N", "0", false, true, "Lowers the priority of the worker's executors by so much, from 0 to 19"},
    Setting{"chunk", "MS", "0", false, true,
            "The milliseconds that one launch should take at most, so that a desktop stays responsive; 0 is any"},
    Setting{"clients", "N", "64", false, true, "The executors that the worker runs on each device at most"},
    Setting{"log-clients", "STATE", "off", false, true, "'on' has the worker say on standard error who comes and goes"},
};

std::string xdgFolder(const std::string& variable, const std::string& inHome) {
    const std::string folder = Poco::Environment::get(variable, "");
    return (folder.empty() ? Poco::Environment::get("HOME", "") + inHome : folder) + "/jcl";
}

/// The user's file if there is one, else the machine's.
std::string configurationFile() {
    std::string own = xdgFolder("XDG_CONFIG_HOME", "/.config") + "/jcl.conf";
    std::error_code ignored;
    if (std::filesystem::exists(own, ignored))
        return own;
    const std::string folders = Poco::Environment::get("XDG_CONFIG_DIRS", "");
    const std::string shared = (folders.empty() ? "/etc/xdg" : folders.substr(0, folders.find(':'))) + "/jcl/jcl.conf";
    return std::filesystem::exists(shared, ignored) ? shared : "";
}

std::map<std::string, std::string> readFile(const std::string& path) {
    std::ifstream file(path);
    if (!file)
        throw SettingsError(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
    if (file.peek() == 0xEF)
        file.ignore(3);                                     // a byte order mark
    const Poco::RegularExpression comment(R"((^|\s+)#.*)"); // POCO knows only those that fill a line
    std::stringstream text;
    for (std::string line; std::getline(file, line);) {
        comment.subst(line, "");
        text << line << '\n';
    }
    const Poco::AutoPtr properties(new Poco::Util::PropertyFileConfiguration(text));
    std::vector<std::string> names;
    properties->keys(names);
    std::map<std::string, std::string> values;
    for (const std::string& name : names) {
        if (!name.empty())
            values[name] = properties->getRawString(name, "");
    }
    return values;
}

} // namespace

std::string Setting::variable() const {
    return "JCL_" + Poco::replace(Poco::toUpper(std::string(name)), "-", "_");
}

std::span<const Setting> table() {
    return rows;
}

Settings::Settings(const Options& flags, bool readsFile) {
    const auto take = [this](const std::string& name, const std::string& text, const std::string& origin) {
        const auto found = _values.find(name);
        if (name.find_first_of(" \t") != std::string::npos)
            throw SettingsError(fmt::format("the line '{}' in {} should have the form 'name = value'", name, origin));
        if (found == _values.end()) {
            std::vector<std::string_view> names;
            std::ranges::transform(rows, std::back_inserter(names), &Setting::name);
            throw SettingsError(
                fmt::format("'{}' from {} is no setting; there are {}", name, origin, fmt::join(names, ", ")));
        }
        found->second = {Poco::trim(text), origin};
    };
    for (const Setting& setting : rows)
        _values[std::string(setting.name)] = {std::string(setting.fallback), "the defaults"};
    if (const std::string path = readsFile ? configurationFile() : ""; !path.empty()) {
        for (const auto& [name, text] : readFile(path))
            take(name, text, path);
    }
    for (const Setting& setting : rows) {
        if (const std::string text = Poco::Environment::get(setting.variable(), ""); !text.empty())
            take(std::string(setting.name), text, setting.variable());
    }
    for (const auto& [name, text] : flags.values())
        take(name, text, "the option --" + name);
}

const Settings::Value& Settings::value(std::string_view name) const {
    return _values.at(std::string(name));
}

const std::string& Settings::text(std::string_view name) const {
    return value(name).text;
}

std::int64_t Settings::number(std::string_view name, std::int64_t least, std::int64_t most) const {
    Poco::Int64 number = 0;
    if (!Poco::NumberParser::tryParse64(text(name), number, '\0') || number < least || number > most)
        reject(name, fmt::format("a whole number from {} to {}", least, most));
    return number;
}

void Settings::reject(std::string_view name, std::string_view expected) const {
    throw SettingsError(fmt::format("'{}' from {} is wrong for the setting '{}': expected {}", text(name),
                                    value(name).origin, name, expected));
}

std::vector<std::string> Settings::workers() const {
    using Poco::StringTokenizer;
    const StringTokenizer listed(text("workers"), ",", StringTokenizer::TOK_TRIM | StringTokenizer::TOK_IGNORE_EMPTY);
    return {listed.begin(), listed.end()};
}

std::size_t Settings::choice(std::string_view name, std::initializer_list<std::string_view> words) const {
    const auto* found = std::ranges::find(words, Poco::toLower(text(name)));
    if (found == words.end())
        reject(name, fmt::format("{} or {}", fmt::join(words.begin(), words.end() - 1, ", "), words.end()[-1]));
    return found - words.begin();
}

std::string Settings::keyFile() const {
    return text("key-file").empty() ? xdgFolder("XDG_CONFIG_HOME", "/.config") + "/key" : text("key-file");
}

std::string Settings::cacheFolder() const {
    return text("cache").empty() ? xdgFolder("XDG_CACHE_HOME", "/.cache") : text("cache");
}

std::uint64_t Settings::size(std::string_view name) const {
    const Poco::RegularExpression form(R"(^(\d{1,15}(?:\.\d{1,9})?) *(?:([KMGT])I?)?B?$)");
    constexpr double least = 1 << 16;
    constexpr double most = 1e18;
    std::vector<std::string> parts;
    double bytes = form.split(Poco::toUpper(text(name)), parts) > 1 ? Poco::NumberParser::parseFloat(parts[1]) : -1;
    if (parts.size() > 2)
        bytes = std::ldexp(bytes, 10 * static_cast<int>(std::string_view(" KMGT").find(parts[2])));
    if (bytes != 0 && (bytes < least || bytes > most))
        reject(name, "0, or a size of at least 64K, such as 512M or 1.5G");
    return static_cast<std::uint64_t>(bytes);
}

Encryption Settings::encryption() const {
    constexpr std::array kinds{Encryption::Network, Encryption::All, Encryption::Control};
    return kinds.at(choice("encrypt", {"network", "all", "control"}));
}

} // namespace jcl::settings
