#pragma once

#include <jcl/executor/DependencyTracker.h>

#include <map>

namespace jcl::executor {

/// Keeps what peers send unasked, and holds each small `Receive` at the gate until its bytes are here. Not thread-safe.
class Inbox {
public:
    explicit Inbox(DependencyTracker& dependencies) : _dependencies(dependencies) {}

    /// Makes the instruction wait, if it is such a `Receive`. To be called just before it goes to the gate.
    void expect(protocol::Instruction& instruction);

    /// With an `error`, the bytes could not be read.
    void deliver(protocol::InstructionId send, std::string bytes, std::string error);

    /// Nothing more will come from that peer.
    void leave(const protocol::DisconnectPeer& leave);

    /// The bytes of a `Receive` that has passed the gate. Throws if they have not come.
    std::string take(const protocol::Receive& receive);

private:
    struct EagerMessage {
        std::string bytes;
        std::string error;
    };

    DependencyTracker& _dependencies;
    std::map<protocol::InstructionId, EagerMessage> _letters;
    std::map<protocol::InstructionId, protocol::DeviceId> _expected;
    std::map<protocol::DeviceId, std::string> _left;
};

} // namespace jcl::executor
