#pragma once

#include <jcl/engine/Connections.h>
#include <jcl/engine/ControlChannel.h>
#include <jcl/engine/GridContext.h>

namespace jcl::engine {

/// Lists and opens the devices of one worker, or of this process. Only one thread may use it at a time.
class WorkerEndpoint {
public:
    /// `name` is "host[:port]" or "local". Throws SettingsError if it is neither.
    WorkerEndpoint(GridContext& gridContext, const std::string& name);

    /// Normalized: "host:port" or "local".
    [[nodiscard]] const std::string& name() const { return _name; }
    [[nodiscard]] bool isLocal() const { return _name == protocol::localWorker; }
    [[nodiscard]] bool inProcess() const { return isLocal() && !_gridContext.worker; }
    /// Whether the worker's name alone shows that it is on this machine.
    [[nodiscard]] bool isLoopback() const;
    /// Whether it was reached at any of this machine's addresses.
    [[nodiscard]] bool isNear() const { return isLocal() || _isNear; }

    /// Asks the worker afresh for its devices. Throws WorkerUnavailable. `stop` cuts this and all later waits short.
    /// `impatience` ends only the wait for a worker that has not connected.
    void reach(std::stop_token stop = {}, const std::stop_token& impatience = {});
    /// As of the last `reach`.
    [[nodiscard]] const std::vector<protocol::DeviceInfo>& devices() const { return _devices; }
    /// The OpenCL properties of a worker's device. Call it between `reach` and `admit`. Throws ConnectionError.
    [[nodiscard]] protocol::Properties describe(std::size_t device);

    /// Only for a worker. Throws ConnectionError.
    [[nodiscard]] protocol::WorkerStatus status();

    /// An executor that waits for its client.
    struct Admission {
        std::size_t device;
        std::unique_ptr<ControlChannel> daemon = {}; ///< Null in this process.
        protocol::Ticket ticket = {};
    };
    /// Asks for an executor, which may take long. `computeUnits` limits it, unless 0. Throws jcl::Error.
    Admission admit(std::size_t device, std::uint64_t computeUnits);
    /// Connects to the executor. The grid will have about so many `links`. Throws jcl::Error.
    Connections::Device open(Admission admission, const protocol::DeviceInfo& info, std::size_t links);

private:
    [[nodiscard]] std::unique_ptr<ControlChannel> connectToDaemon();
    [[nodiscard]] std::unique_ptr<ControlChannel> takeDaemon();
    void atDaemon(const std::function<void(ControlChannel&)>& ask);

    GridContext& _gridContext;
    std::string _name;
    transport::Address _given;
    transport::Address _address; // numeric
    bool _isNear = false;
    const transport::Key* _key = nullptr;
    std::stop_token _stop;
    std::unique_ptr<ControlChannel> _daemon; // kept for the first `admit`, since a handshake takes milliseconds
    std::vector<protocol::DeviceInfo> _devices;
    static constexpr double nearRoundTripSeconds = 20e-6; // within the process, or through shared memory
    double _roundTripSeconds = nearRoundTripSeconds;
};

} // namespace jcl::engine
