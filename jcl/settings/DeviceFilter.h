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

    /// Of the non-CPU devices that pass, keeps only every `count`th, starting at `index`.
    void share(std::size_t index, std::size_t count) { _share = {index, count}; }

    /// The indices of the devices that pass, GPUs first and otherwise in their order.
    [[nodiscard]] std::vector<std::size_t> select(const std::vector<protocol::DeviceInfo>& devices) const;

    /// The error message for an empty selection: no device passed, or none was found and what to do about it.
    [[nodiscard]] std::string explainEmpty(const std::vector<protocol::DeviceInfo>& devices) const;

private:
    [[nodiscard]] bool passes(const protocol::DeviceInfo& device) const;

    std::string _text;
    std::vector<DeviceType> _types;
    std::vector<std::string> _vendors;
    std::vector<std::string> _hosts;
    bool _doubles = false;
    std::size_t _count = SIZE_MAX;
    std::pair<std::size_t, std::size_t> _share{0, 1};
};

} // namespace jcl::settings
