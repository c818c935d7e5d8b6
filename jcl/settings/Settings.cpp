#include <jcl/settings/Settings.h>

#include <jcl/Error.h>
#include <jcl/settings/DeviceFilter.h>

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
            "The workers to use, as host[:port] separated by commas; 'local' is this machine's devices with no worker"},
    Setting{"devices", "FILTER", "", true, true,
            "The devices to use, such as 'gpu' or 'vendor=nvidia,host=node1,doubles,count=2'"},
    Setting{"require", "WHICH", "any", true, false,
            "'any' opens a grid with the workers that answer, and warns of the others; 'all' fails if one is missing"},
    Setting{
        "recovery", "STATE", "on", true, false,
        "'on' redoes a lost worker's work on other devices; 'off' fails the affected jobs and keeps no checkpoints"},
    Setting{"patience", "SECONDS", "30", true, false,
            "How many seconds after a worker's loss a job waits for a new device, if no remaining device can run it"},
    Setting{"checkpoint-memory", "SIZE", "256M", true, false,
            "The client's memory for checkpoint copies of buffers, at most an eighth of what it may use; further "
            "copies go to a file in $TMPDIR or /var/tmp"},
    Setting{"key-file", "FILE", "", true, true,
            "The file with the grid's secret key; by default jcl/key in the XDG configuration folder"},
    Setting{"encrypt", "WHAT", "network", true, true,
            "What to encrypt: 'network' is all traffic between machines; 'all' adds buffer data on loopback; "
            "'control', set on a worker in a trusted network, leaves buffer data unencrypted"},
    Setting{"shared-memory", "STATE", "on", true, true,
            "'on' connects a client and the executors on one machine through shared memory; 'off', like 'encrypt all', "
            "uses sockets there too"},
    Setting{"cores", "N", "0", true, true,
            "The number of cores for this machine's CPU device; 0 is all but a few that are left to drive its GPUs"},
    Setting{"memory", "SIZE", "0", true, true,
            "The memory that one client may take on each of this machine's devices, such as 512M or 8G; 0 is no limit"},
    Setting{"cache", "FOLDER", "", true, true,
            "The folder for built programs and recorded kernel times; by default jcl in the XDG cache folder"},
    Setting{"present-as", "TYPE", "real", true, false,
            "The device type that JCL's OpenCL driver reports: 'real', or 'gpu' for programs that accept only GPUs"},
    Setting{"single-device", "STATE", "off", true, false,
            "'on' makes JCL's OpenCL driver show the grid as one virtual device, which runs each kernel where it "
            "should finish first; 'named' gives it the first device's name even if the others differ"},
    Setting{"placement", "POLICY", "adaptive", true, false,
            "How the virtual device of --single-device picks a real device for a kernel: 'adaptive' by predicted "
            "finishing time, or for comparison 'round-robin' or 'shortest-queue'"},
    Setting{"split", "WHEN", "adaptive", true, false,
            "Whether --single-device, or a program from jclc, spreads a kernel that is safe to split over "
            "several devices: 'adaptive' if that should be faster, 'always' in equal shares, or 'never'"},
    Setting{"inference", "STATE", "on", true, false,
            "'on' uses jclc, if installed, to infer the elements that kernels access; 'off' uses only declared access"},
    Setting{"poison", "STATE", "off", true, false,
            "For testing: before each launch, 'on' overwrites the out-of-date bytes of its buffers on the device, so "
            "that a missing transfer gives a wrong result"},
    Setting{"history", "STATE", "on", true, false,
            "'on' saves measured kernel times in the cache folder and uses them in later runs; 'off' does neither"},
    Setting{"explain", "STATE", "off", true, false,
            "'on' prints on standard error how the device of each unsplit job was chosen, and where each loop of a "
            "program from jclc ran"},
    Setting{"report", "WHERE", "off", true, false,
            "'on' prints on standard error, at exit, each kernel's time, how it was split or why not, and the bytes "
            "that its arguments moved; FILE.json writes that to a file"},
    Setting{"compare", "WHAT", "all", true, false,
            "What the ranks of a replicated program compare to detect that they differ: 'all' is the commands and the "
            "bytes written to buffers; 'commands' skips the bytes"},
    Setting{"log", "TOPICS", "", true, false,
            "What to write to standard error: 'api' for each OpenCL call with its result, 'plan' for each instruction "
            "with those that it waits for, or 'api,plan'"},
    Setting{"trace", "FILE", "", true, false,
            "Where to write a timeline of every kernel and transfer, in the Chrome trace format that Perfetto opens"},
    Setting{"listen", "HOST:PORT", "127.0.0.1:7420", false, true,
            "The address on which the worker accepts clients; host 0.0.0.0 is every interface, and port 0 picks a free "
            "port, from --ports if that is set"},
    Setting{"ports", "A-B", "", false, true,
            "The range of TCP ports for the worker's executor processes; by default the 500 after the port of "
            "--listen, or any if that is 0"},
    Setting{"http", "WHERE", "off", false, true,
            "Where the worker serves its status page, metrics and health check: 'off', 'on' for "
            "http://127.0.0.1:7419/, a PORT on loopback, or HOST:PORT"},
    Setting{"nice", "N", "0", false, true,
            "The niceness, 0 to 19, added to the worker's executors to lower their priority"},
    Setting{"chunk", "MS", "0", false, true,
            "The milliseconds that a launch of a split job may take, to keep a desktop responsive; 0 is no limit"},
    Setting{"clients", "N", "64", false, true, "The most clients that the worker serves on each device at a time"},
    Setting{"log-clients", "STATE", "off", false, true, "'on' logs clients' arrivals and departures on standard error"},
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
    const Poco::RegularExpression comment(R"((^|\s+)#.*)"); // POCO knows only whole-line comments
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

bool Settings::logs(std::string_view topic) const {
    using Poco::StringTokenizer;
    const StringTokenizer topics(Poco::toLower(text("log")), ",",
                                 StringTokenizer::TOK_TRIM | StringTokenizer::TOK_IGNORE_EMPTY);
    if (topics.count("api") + topics.count("plan") != topics.count())
        reject("log", "api, plan or api,plan");
    return topics.has(std::string(topic));
}

std::size_t Settings::choice(std::string_view name, std::initializer_list<std::string_view> words) const {
    const auto* found = std::ranges::find(words, Poco::toLower(text(name)));
    if (found == words.end())
        reject(name, fmt::format("{} or {}", fmt::join(words.begin(), words.end() - 1, ", "), words.end()[-1]));
    return found - words.begin();
}

void Settings::checkForClient() const {
    std::ignore =
        std::tuple(DeviceFilter(*this), cores(), memoryLimit(), encryption(), sharesMemory(), requiresAll(), recovers(),
                   patienceSeconds(), size("checkpoint-memory"), isOn("history"), isOn("explain"));
}

std::optional<std::string> Settings::reportFile() const {
    const std::string given = Poco::toLower(text("report"));
    if (given != "on" && given != "off" && !given.ends_with(".json"))
        reject("report", "on, off, or a file that ends in .json");
    return given == "off" ? std::nullopt : std::optional(given == "on" ? "" : text("report"));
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

bool Settings::sharesMemory() const {
    return isOn("shared-memory") && encryption() != Encryption::All;
}

} // namespace jcl::settings
