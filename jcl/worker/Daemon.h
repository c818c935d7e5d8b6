#pragma once

#include <jcl/worker/ExecutorPool.h>
#include <jcl/worker/SharedLoadTable.h>
#include <jcl/worker/StatusServer.h>
#include <jcl/worker/WorkerSettings.h>
#include <transport/Context.h>
#include <transport/Socket.h>

namespace jcl::worker {

/// The worker's main process. It lists the devices and hands out executors to key holders. No job passes through it.
class Daemon {
public:
    /// Returns once every device has a warm executor. Throws if there is no device, no key or no port.
    explicit Daemon(const Options& flags);
    Daemon(const Daemon&) = delete;
    Daemon& operator=(const Daemon&) = delete;
    ~Daemon();

    /// The start-up text: devices, key fingerprint and ports. The last line is "Listening on HOST:PORT".
    [[nodiscard]] std::string summary() const;

    /// Asks the clients to move their data elsewhere, and admits no new clients.
    void announceStop();
    /// Whether no client is left.
    [[nodiscard]] bool idle();

private:
    void handle(const transport::Message& request);
    [[nodiscard]] protocol::WorkerStatus status();
    void sampleLoad(const std::stop_token& stop);

    const settings::Settings _given;
    WorkerSettings _settings;
    const transport::Key _key;
    transport::Context _context{0};
    transport::Socket _socket{_context, transport::Socket::Kind::Router};
    protocol::DeviceList _list;
    std::vector<protocol::Properties> _properties;
    std::atomic<bool> _leaving = false;
    std::deque<ExecutorPool> _pools;

    const double _started = system::steadySeconds();
    std::deque<SharedLoadTable> _loadTables;
    std::deque<std::atomic<double>> _utilisation;
    std::jthread _sampler;
    std::optional<StatusServer> _server;
};

} // namespace jcl::worker
