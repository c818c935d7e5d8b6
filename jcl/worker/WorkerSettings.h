#pragma once

#include <jcl/settings/Settings.h>
#include <transport/Address.h>

#include <optional>

namespace jcl::worker {

/// The settings that the daemon and its executors share, checked. Throws SettingsError.
struct WorkerSettings {
    explicit WorkerSettings(const settings::Settings& settings);

    transport::Address address; ///< Numeric.
    transport::PortRange ports; ///< For the executors.
    settings::Encryption encryption;
    bool sharesMemory;
    std::string cacheFolder;
    int nice;
    std::uint64_t memoryLimit;
    bool logsClients;
    std::optional<transport::Address> http; ///< Numeric.
};

} // namespace jcl::worker
