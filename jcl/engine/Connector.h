#pragma once

#include <jcl/engine/WorkerEndpoint.h>

#include <list>

namespace jcl::engine {

class RankDevices;

/// The workers of a grid as it opens, and those of their devices that pass the filter. Not thread-safe.
class Connector {
public:
    using User = GridContext::User;

    /// Reaches all the workers at once, each "host[:port]" or "local", and warns of those that do not answer. Throws if
    /// none does, if all are required, or if no device passes. In a replicated program the ranks take their place.
    Connector(const std::vector<std::string>& workers, const settings::Settings& settings, User user);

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
    /// Opens `devices()`. Throws if none can be opened, or one cannot and all are required.
    Connections openAll();

private:
    friend class Reconnector;

    void reachAll();
    void choose();

    std::shared_ptr<GridContext> _gridContext;
    std::list<WorkerEndpoint> _endpoints;
    std::shared_ptr<RankDevices> _assembly; // null unless the program is replicated, and then there are no sites
    std::vector<protocol::DeviceInfo> _devices;
    std::vector<std::pair<WorkerEndpoint*, std::size_t>> _origins; // of each, with its index there
    std::uint64_t _opened = 0;
};

} // namespace jcl::engine
