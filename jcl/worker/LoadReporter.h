#pragma once

#include <jcl/plan/model/Backlog.h>
#include <jcl/protocol/Instruction.h>
#include <jcl/worker/UsageMeter.h>
#include <transport/Reactor.h>

#include <functional>
#include <mutex>

namespace jcl::worker {

/// Posts one client's launches in the device's `SharedLoadTable`, and tells the client the load from other clients.
/// Thread-safe. It must outlive the reactor.
class LoadReporter {
public:
    using Sender = std::function<void(const protocol::Load&)>;

    /// A client that `chooses` among several devices is told of changes sooner.
    LoadReporter(int loadTable, std::string_view client, bool chooses, transport::Reactor& reactor, Sender send)
        : _loadTable(loadTable, client), _chooses(chooses), _reactor(reactor), _send(std::move(send)) {}

    /// Nothing is posted or sent before the first call.
    void queued(const std::vector<protocol::Instruction>& instructions);

    /// Sets `contention` in the completions of launches.
    void ended(std::vector<protocol::Completion>& completions);

private:
    void watch();
    void update(double now, const SharedLoadTable::View& view);

    SharedLoadTable _loadTable;
    const bool _chooses;
    transport::Reactor& _reactor;
    const Sender _send;

    std::mutex _mutex;
    UsageMeter _meter{_loadTable};
    plan::Backlog _backlog;
    bool _watching = false;
    struct Reading {
        double at = 0;
        double busySeconds = 0;

        /// The average number of other clients that have been busy since this reading.
        [[nodiscard]] double contention(double now, const SharedLoadTable::View& view) const;
    };
    Reading _launchBegan;
    Reading _lastReading;
    double _duty = 0;
    protocol::Load _lastSent;
};

} // namespace jcl::worker
