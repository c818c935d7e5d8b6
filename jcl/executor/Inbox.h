#pragma once

#include <jcl/executor/DependencyTracker.h>

#include <map>

namespace jcl::executor {

/// Stores peers' eager messages, and holds each small `Receive` back until its message has arrived. Not thread-safe.
class Inbox {
public:
    explicit Inbox(DependencyTracker& dependencies) : _dependencies(dependencies) {}

    /// Makes a small `Receive` depend on its message. Call it just before adding the instruction to the tracker.
    void expect(protocol::Instruction& instruction);

    /// A non-empty `error` says why the sender could not read the bytes.
    void deliver(protocol::InstructionId send, std::string bytes, std::string error);

    /// No more messages will come from that peer, so each `Receive` that waits for one is released, and fails.
    void peerDisconnected(const protocol::DisconnectPeer& gone);

    /// The bytes for a `Receive` that the tracker has released. Throws if they have not arrived.
    std::string take(const protocol::Receive& receive);

private:
    struct EagerMessage {
        std::string bytes;
        std::string error;
    };

    DependencyTracker& _dependencies;
    std::map<protocol::InstructionId, EagerMessage> _messages;
    std::map<protocol::InstructionId, protocol::DeviceId> _expected;
    std::map<protocol::DeviceId, std::string> _disconnected;
};

} // namespace jcl::executor
