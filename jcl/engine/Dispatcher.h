#pragma once

#include <jcl/engine/Link.h>
#include <jcl/executor/DependencyTracker.h>

#include <deque>
#include <memory>
#include <set>

namespace jcl::engine {

/// Sends each instruction to its executor once all that it waits for elsewhere has ended, in batches. Not thread-safe.
class Dispatcher {
public:
    /// With `logs`, each instruction is described on standard error.
    explicit Dispatcher(bool logs) : _logs(logs) {}

    /// Adds the link of the next `DeviceId`, whose device `isNear` if it is on the client's machine.
    void addLink(std::shared_ptr<Link> link, bool isNear);

    /// Null if the device could not be opened.
    [[nodiscard]] Link* link(protocol::DeviceId device) const { return _outboxes.at(device.value).link.get(); }

    /// Whether the device has instructions that have not ended.
    [[nodiscard]] bool isBusy(protocol::DeviceId device) const { return _outboxes[device.value].sent > 0; }

    void add(protocol::Instruction instruction);
    void abandon(protocol::DeviceId device, protocol::InstructionId id);
    void ended(protocol::Location location, protocol::InstructionId id);

    /// Sends the instructions that are ready, and returns those that the client itself may begin. Unless `urgent`,
    /// short launches are held back for a batch while their device is busy; its next completion sends them.
    std::vector<protocol::Instruction> dispatch(bool urgent);

private:
    struct Outbox {
        std::shared_ptr<Link> link;
        bool isNear;
        protocol::Batch batch = {};
        std::size_t sent = 0; // instructions sent and not ended
        bool due = false;
        protocol::InstructionId latest = {}; // of those that were sent or are held
    };

    const bool _logs;
    executor::DependencyTracker _dependencies;
    std::vector<Outbox> _outboxes;
    // Far devices come first: a kernel that starts on this machine may take the core of the thread that sends.
    std::deque<std::size_t> _sendingOrder;
    std::set<protocol::InstructionId> _abandoned; // sent again with the launch, since executors ignore unknown ids
};

} // namespace jcl::engine
