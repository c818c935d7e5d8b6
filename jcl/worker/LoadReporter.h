#pragma once

#include <jcl/plan/model/Backlog.h>
#include <jcl/protocol/Instruction.h>
#include <jcl/worker/UsageMeter.h>
#include <transport/Reactor.h>

#include <functional>
#include <mutex>

namespace jcl::worker {

/// Posts one client's launches on its device's board, and tells that client what the others do there. Thread-safe.
/// It must outlive the reactor.
class LoadReporter {
public:
    using Sender = std::function<void(const protocol::Load&)>;

    /// A client that `chooses` among several devices hears of changes sooner.
    LoadReporter(int loadTable, std::string_view client, bool chooses, transport::Reactor& reactor, Sender send)
        : _loadTable(loadTable, client), _chooses(chooses), _reactor(reactor), _send(std::move(send)) {}

    /// Nothing is posted or sent before the first call.
    void queued(const std::vector<protocol::Instruction>& instructions);

    /// Gives the launches among them their `contention`.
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

        /// How many others have been busy since, on average.
        [[nodiscard]] double contention(double now, const SharedLoadTable::View& view) const;
    };
    Reading _launchBegan;
    Reading _lastLook;
    double _duty = 0;
    protocol::Load _told;
};

} // namespace jcl::worker
