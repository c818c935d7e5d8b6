#include <jcl/executor/Inbox.h>

#include <jcl/Error.h>

namespace jcl::executor {

void Inbox::expect(protocol::Instruction& instruction) {
    const auto* receive = std::get_if<protocol::Receive>(&instruction.operation);
    if (receive == nullptr || receive->bytes.size() > protocol::maxPostedBytes || _letters.contains(receive->send) ||
        _left.contains(receive->peer) || receive->send == instruction.id || _dependencies.knows(receive->send))
        return;
    _dependencies.expect(receive->send);
    _expected[receive->send] = receive->peer;
    instruction.after.push_back(receive->send);
}

void Inbox::deliver(protocol::InstructionId send, std::string bytes, std::string error) {
    _letters[send] = {std::move(bytes), std::move(error)};
    if (_expected.erase(send) != 0)
        _dependencies.ended(send);
}

void Inbox::leave(const protocol::DisconnectPeer& leave) {
    _left[leave.peer] = leave.reason;
    std::erase_if(_expected, [&](const auto& entry) {
        if (entry.second == leave.peer)
            _dependencies.ended(entry.first);
        return entry.second == leave.peer;
    });
}

std::string Inbox::take(const protocol::Receive& receive) {
    auto letter = _letters.extract(receive.send);
    if (!letter)
        throw DeviceError(_left.contains(receive.peer) ? _left[receive.peer] : "a transfer waits for itself");
    if (!letter.mapped().error.empty())
        throw DeviceError(letter.mapped().error);
    return std::move(letter.mapped().bytes);
}

} // namespace jcl::executor
