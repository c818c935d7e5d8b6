#pragma once

#include <jcl/engine/WorkerEndpoint.h>

#include <list>
#include <map>

namespace jcl::engine {

class RankDevices;

/// Connects to the workers of a grid as it opens, and opens their devices that pass the filter. Not thread-safe.
class Connector {
public:
    using User = GridContext::User;

    /// Contacts all workers at once, each "host[:port]" or "local", and warns of those that do not answer. Throws if
    /// none answers, a required one does not, or no device passes. A replicated program uses the ranks instead.
    ///
    /// `hurries` waits only briefly for the others once a worker has offered a device.
    Connector(const std::vector<std::string>& workers, const settings::Settings& settings, User user,
              bool hurries = false);

    /// In the grid's order.
    [[nodiscard]] const std::vector<protocol::DeviceInfo>& devices() const { return _devices; }
    /// The OpenCL properties of one of `devices()`, which must be on a worker. Only before any is opened. Throws
    /// ConnectionError.
    [[nodiscard]] protocol::Properties describe(std::size_t device);

    /// An index into `devices()`, and how many of the device's compute units to use; 0 means all.
    struct Request {
        std::size_t device;
        std::uint64_t computeUnits = 0;
    };
    /// Gets an executor for each request. They must join an engine in this order, after all that were opened before.
    Connections open(const std::vector<Request>& requests);
    /// Opens `devices()`. Throws if none can be opened, or one cannot and all are required.
    ///
    /// With `defers`, some are taken out of `devices()` instead, and left to the `Reconnector`: those on other machines
    /// that the program would not start on, and those that are far weaker than one that is as near.
    Connections openAll(bool defers = false);

private:
    friend class Reconnector;
    using Seconds = std::chrono::duration<double>;

    void reachAll(bool hurries);
    void choose();
    [[nodiscard]] std::optional<Seconds> deferralOf(std::size_t device) const;
    std::vector<Seconds> moveDeferredToEnd();

    std::shared_ptr<GridContext> _gridContext;
    std::list<WorkerEndpoint> _endpoints;
    std::shared_ptr<RankDevices> _rankDevices; // null unless replicated; there are then no endpoints
    std::vector<protocol::DeviceInfo> _devices;
    std::vector<std::pair<WorkerEndpoint*, std::size_t>> _origins; // each device's endpoint and index there
    std::map<const WorkerEndpoint*, Seconds> _deferrals;           // of the endpoints that have deferred devices
    std::uint64_t _opened = 0;
};

} // namespace jcl::engine
