#include <jcl/executor/Inbox.h>

#include <jcl/Error.h>

namespace jcl::executor {

void Inbox::expect(protocol::Instruction& instruction) {
    const auto* receive = std::get_if<protocol::Receive>(&instruction.operation);
    if (receive == nullptr || receive->bytes.size() > protocol::maxEagerBytes || _messages.contains(receive->send) ||
        _disconnected.contains(receive->peer) || receive->send == instruction.id || _dependencies.knows(receive->send))
        return;
    _dependencies.expect(receive->send);
    _expected[receive->send] = receive->peer;
    instruction.after.push_back(receive->send);
}

void Inbox::deliver(protocol::InstructionId send, std::string bytes, std::string error) {
    _messages[send] = {std::move(bytes), std::move(error)};
    if (_expected.erase(send) != 0)
        _dependencies.ended(send);
}

void Inbox::peerDisconnected(const protocol::DisconnectPeer& gone) {
    _disconnected[gone.peer] = gone.reason;
    std::erase_if(_expected, [&](const auto& entry) {
        if (entry.second == gone.peer)
            _dependencies.ended(entry.first);
        return entry.second == gone.peer;
    });
}

std::string Inbox::take(const protocol::Receive& receive) {
    auto message = _messages.extract(receive.send);
    if (!message)
        throw DeviceError(_disconnected.contains(receive.peer) ? _disconnected[receive.peer]
                                                               : "a transfer waits for itself");
    if (!message.mapped().error.empty())
        throw DeviceError(message.mapped().error);
    return std::move(message.mapped().bytes);
}

} // namespace jcl::executor
