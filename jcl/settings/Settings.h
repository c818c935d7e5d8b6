#pragma once

#include <jcl/Options.h>

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace jcl::settings {

/// One row of the table from which the flags, the environment variables, jcl.conf, --help and the manual come.
struct Setting {
    std::string_view name;        ///< The flag is --name; jcl.conf says "name = value".
    std::string_view placeholder; ///< Stands for the value in help texts.
    std::string_view fallback;    ///< The default.
    bool client;                  ///< Read by programs that open a grid.
    bool worker;                  ///< Read by jcl-worker.
    std::string_view help;

    /// Whether the flag needs no value to turn the setting on.
    [[nodiscard]] bool isSwitch() const { return fallback == "off"; }

    /// The environment variable, such as JCL_KEY_FILE.
    [[nodiscard]] std::string variable() const;
};

std::span<const Setting> table();

/// The values of the "encrypt" setting.
enum class Encryption : std::uint8_t { Control, Network, All };

/// The settings in force. Each value comes from a flag, else the environment, else jcl.conf, else the default.
class Settings {
public:
    /// Throws SettingsError for an unknown name among the flags or in jcl.conf.
    explicit Settings(const Options& flags = {}) : Settings(flags, true) {}

    static Settings withoutFile(const Options& flags) { return {flags, false}; }

    [[nodiscard]] const std::string& text(std::string_view name) const;

    /// Throws SettingsError, naming where the value came from, unless it is a whole number in [least, most].
    [[nodiscard]] std::int64_t number(std::string_view name, std::int64_t least, std::int64_t most) const;

    /// Throws SettingsError saying that the value is wrong, where it came from, and what was `expected`.
    [[noreturn]] void reject(std::string_view name, std::string_view expected) const;

    /// The index of the setting's value in `words`, ignoring case. Throws SettingsError if it is not among them.
    [[nodiscard]] std::size_t choice(std::string_view name, std::initializer_list<std::string_view> words) const;

    /// The "workers" setting, which may be empty.
    [[nodiscard]] std::vector<std::string> workers() const;
    /// Whether the "log" setting lists the topic.
    [[nodiscard]] bool logs(std::string_view topic) const;
    /// Where the "report" goes: a file, or "" for standard error. None if it is off.
    [[nodiscard]] std::optional<std::string> reportFile() const;

    /// The "key-file" setting, or its default in the XDG configuration folder.
    [[nodiscard]] std::string keyFile() const;

    /// The "cache" setting, or its default in the XDG cache folder.
    [[nodiscard]] std::string cacheFolder() const;

    /// The cache folder, or "" if inference is off.
    [[nodiscard]] std::string inferenceCache() const { return isOn("inference") ? cacheFolder() : ""; }

    [[nodiscard]] std::uint64_t size(std::string_view name) const;                    ///< In bytes.
    [[nodiscard]] std::uint64_t memoryLimit() const { return size("memory"); }        ///< 0 is no limit.
    [[nodiscard]] std::uint64_t cores() const { return number("cores", 0, 1 << 16); } ///< 0 is automatic.
    [[nodiscard]] Encryption encryption() const;
    [[nodiscard]] bool sharesMemory() const;
    [[nodiscard]] bool presentsGpus() const { return choice("present-as", {"real", "gpu"}) == 1; }
    [[nodiscard]] bool requiresAll() const { return choice("require", {"any", "all"}) == 1; }
    [[nodiscard]] bool isOn(std::string_view name) const { return choice(name, {"on", "off"}) == 0; }
    [[nodiscard]] bool recovers() const { return isOn("recovery"); }
    [[nodiscard]] double patienceSeconds() const { return static_cast<double>(number("patience", 0, 1'000'000)); }
    /// Each of these is the index of the value in its list.
    [[nodiscard]] std::size_t singleDevice() const { return choice("single-device", {"off", "on", "named"}); }
    [[nodiscard]] std::size_t split() const { return choice("split", {"adaptive", "always", "never"}); }
    [[nodiscard]] std::size_t placement() const {
        return choice("placement", {"adaptive", "round-robin", "shortest-queue"});
    }

    /// Throws SettingsError if a value that every client reads is invalid.
    void checkForClient() const;

private:
    Settings(const Options& flags, bool readsFile);

    struct Value {
        std::string text;
        std::string origin;
    };
    [[nodiscard]] const Value& value(std::string_view name) const;

    std::map<std::string, Value, std::less<>> _values;
};

} // namespace jcl::settings
