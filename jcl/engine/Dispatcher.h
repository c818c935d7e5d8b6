#pragma once

#include <jcl/engine/Link.h>
#include <jcl/executor/DependencyTracker.h>

#include <memory>
#include <set>

namespace jcl::engine {

/// Sends each instruction to its executor once all that it waits for elsewhere has ended, in batches. Not thread-safe.
class Dispatcher {
public:
    /// If it `logs`, it describes each instruction on standard error.
    explicit Dispatcher(bool logs) : _logs(logs) {}

    /// For the next `DeviceId`.
    void addLink(std::shared_ptr<Link> link);

    /// Null if the device could not be opened.
    [[nodiscard]] Link* link(protocol::DeviceId device) const { return _outboxes.at(device.value).link.get(); }

    void add(protocol::Instruction instruction);
    void abandon(protocol::DeviceId device, protocol::InstructionId id);
    void ended(protocol::Location location, protocol::InstructionId id);
    void advanceEpoch() { ++_epoch.value; }

    /// Sends what may go, and returns what the client itself may begin. Unless it is `urgent`, short launches
    /// wait for company while their device is busy; its next completion sends them.
    std::vector<protocol::Instruction> dispatch(bool urgent);

private:
    struct Outbox {
        std::shared_ptr<Link> link;
        protocol::Batch batch = {};
        std::size_t sent = 0; // and not ended
        bool due = false;
    };

    const bool _logs;
    executor::DependencyTracker _dependencies;
    std::vector<Outbox> _outboxes;
    std::set<protocol::InstructionId> _abandoned; // an executor forgets one that it does not know yet
    protocol::Epoch _epoch;
};

} // namespace jcl::engine
