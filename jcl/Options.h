#pragma once

#include <map>
#include <string>

namespace jcl {

/// Settings for one grid. They take precedence over the environment and jcl.conf.
class Options {
public:
    /// Sets a setting by its name in jcl.conf, such as "devices" or "key-file". Opening the grid reports errors.
    Options& set(const std::string& name, const std::string& value) {
        _values[name] = value;
        return *this;
    }

    /// What has been set.
    [[nodiscard]] const std::map<std::string, std::string>& values() const { return _values; }

private:
    std::map<std::string, std::string> _values;
};

} // namespace jcl
