#pragma once

#include <jcl/engine/Link.h>
#include <jcl/protocol/Properties.h>
#include <jcl/settings/Settings.h>

#include <memory>

namespace jcl::transport {
class Key;
} // namespace jcl::transport

namespace jcl::engine {

/// Devices that have just been opened.
struct Connections {
    struct Device {
        protocol::DeviceInfo info;
        std::shared_ptr<Link> link = {}; ///< Null if the device could not be opened.
        std::string failure = {};        ///< Why not.
        double roundTripSeconds = 0;
        protocol::Contact contact = {};
        protocol::Properties imageFormats = {}; ///< Only for the OpenCL driver.
    };

    std::shared_ptr<const void> ground; ///< What must outlive the links.
    std::vector<Device> devices;
};

/// The workers of a grid, and those of their devices that pass the filter. Not thread-safe.
class Connector {
public:
    /// For the OpenCL driver, "local" is a private worker.
    enum class User : std::uint8_t { JobApi, Driver };

    /// Reaches all the workers at once, each "host[:port]" or "local". Throws if one cannot be reached, or no device
    /// passes.
    Connector(const std::vector<std::string>& workers, const settings::Settings& settings, User user);
    Connector(const Connector&) = delete;
    Connector& operator=(const Connector&) = delete;
    ~Connector();

    /// In the grid's order.
    [[nodiscard]] const std::vector<protocol::DeviceInfo>& devices() const { return _devices; }
    /// Of one of those, on a worker. Throws ConnectionError.
    [[nodiscard]] protocol::Properties describe(std::size_t device);

    /// One of `devices()`; unless 0, only so many of its compute units.
    struct Request {
        std::size_t device;
        std::uint64_t computeUnits = 0;
    };
    /// Gets an executor for each. They are to join an engine in this order, after all that were opened before.
    Connections open(const std::vector<Request>& requests);
    /// Opens `devices()`. Throws if none can be opened.
    Connections openAll();

private:
    struct Site;
    struct Ground;

    void reach(Site& site, const transport::Key& key);
    void choose();
    void openOne(const Request& request, protocol::DeviceId id, std::size_t links, Connections::Device& device);

    const settings::Settings _settings;
    const User _user;
    const std::shared_ptr<Ground> _ground;
    std::vector<Site> _sites;
    std::vector<protocol::DeviceInfo> _devices;
    std::vector<std::pair<Site*, std::size_t>> _origins; // of each, with its index there
    std::uint64_t _opened = 0;
};

} // namespace jcl::engine
