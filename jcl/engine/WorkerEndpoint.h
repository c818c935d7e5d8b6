#pragma once

#include <jcl/engine/Connections.h>
#include <jcl/engine/ControlChannel.h>
#include <jcl/engine/GridContext.h>

namespace jcl::engine {

/// A worker, or this process. One thread uses it at a time.
class WorkerEndpoint {
public:
    /// `name` is "host[:port]" or "local". Throws SettingsError if it is neither.
    WorkerEndpoint(GridContext& gridContext, const std::string& name);

    /// In its usual form.
    [[nodiscard]] const std::string& name() const { return _name; }
    [[nodiscard]] bool isLocal() const { return _name == protocol::localWorker; }
    [[nodiscard]] bool inProcess() const { return isLocal() && !_gridContext.worker; }
    /// Whether it is known to be on this machine.
    [[nodiscard]] bool isHere() const;

    /// Asks it afresh for its devices. Throws an Absence. `stop` cuts this and all later waits short.
    void reach(std::stop_token stop = {});
    /// As of the last time that it was reached.
    [[nodiscard]] const std::vector<protocol::DeviceInfo>& devices() const { return _devices; }
    /// Of a worker's device. Throws ConnectionError.
    [[nodiscard]] protocol::Properties describe(std::size_t device);

    /// Of a worker. Throws ConnectionError.
    [[nodiscard]] protocol::WorkerStatus status();

    /// An executor that waits for its client.
    struct Admission {
        std::size_t device;
        std::unique_ptr<ControlChannel> daemon = {}; ///< Null in this process.
        protocol::Ticket ticket = {};
    };
    /// This may take long. Unless 0, the executor gets only so many compute units. Throws jcl::Error.
    Admission admit(std::size_t device, std::uint64_t computeUnits);
    /// Connects to it as `id`, one of about so many `links`. Throws jcl::Error.
    Connections::Device open(Admission admission, const protocol::DeviceInfo& info, protocol::DeviceId id,
                             std::size_t links);

private:
    [[nodiscard]] std::unique_ptr<ControlChannel> call();
    void atDaemon(const std::function<void(ControlChannel&)>& ask);

    GridContext& _gridContext;
    std::string _name;
    transport::Address _given;
    transport::Address _address; // numeric
    const transport::Key* _key = nullptr;
    std::stop_token _stop;
    std::vector<protocol::DeviceInfo> _devices;
    double _roundTripSeconds = 20e-6;
};

} // namespace jcl::engine
