#pragma once

#include <jcl/protocol/DeviceInfo.h>
#include <jcl/settings/Settings.h>

#include <cstddef>
#include <string>
#include <vector>

namespace jcl::settings {

/// The "devices" setting: terms separated by commas. A device must match one term of each kind that is given.
class DeviceFilter {
public:
    /// Throws SettingsError for a term that it does not know.
    explicit DeviceFilter(const Settings& settings);

    /// The indices of the devices that pass, GPUs first and otherwise in their order.
    [[nodiscard]] std::vector<std::size_t> select(const std::vector<protocol::DeviceInfo>& devices) const;

    /// Says that none of `devices` passed, or that there are none and what to install.
    [[nodiscard]] std::string explainEmpty(const std::vector<protocol::DeviceInfo>& devices) const;

private:
    [[nodiscard]] bool passes(const protocol::DeviceInfo& device) const;

    std::string _text;
    std::vector<DeviceType> _types;
    std::vector<std::string> _vendors;
    std::vector<std::string> _hosts;
    bool _doubles = false;
    std::size_t _count = SIZE_MAX;
};

} // namespace jcl::settings
