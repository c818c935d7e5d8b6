#include <jcl/plan/memory/Peers.h>

#include <array>

namespace jcl::plan {

void Peers::joined(DeviceId device) {
    constexpr std::size_t neighbours = 32; // other pairs connect once one has data for the other
    DeviceId other = device;
    for (std::size_t present = 0; other.value > 0 && present < neighbours;)
        present += _members[{--other.value}].isPresent() ? 1 : 0;
    for (; other < device; ++other.value) {
        if (_members[other].isPresent())
            connect(device, other);
    }
}

Peers::State Peers::stateOf(DeviceId first, DeviceId second) const {
    const auto found = _relations.find(std::minmax(first, second));
    return found == _relations.end() ? State::Untried : found->second.state;
}

void Peers::connect(DeviceId first, DeviceId second) {
    if (!_connected && stateOf(first, second) == State::Untried)
        tryNext(first, second);
}

bool Peers::mayConnect(DeviceId initiator, DeviceId target) const {
    const Member& from = _members[initiator];
    const Member& to = _members[target];
    return any(initiator) && any(target) && from.isPresent() && to.isPresent() &&
           (from.contact.loopback || !to.contact.loopback);
}

void Peers::tryNext(DeviceId initiator, DeviceId target) {
    constexpr std::array timeouts{0.4, 0.4, 5.0, 5.0};
    Relation& relation = _relations[std::minmax(initiator, target)];
    for (; relation.attempts < timeouts.size() && !mayConnect(initiator, target); ++relation.attempts)
        std::swap(initiator, target);
    relation.state = relation.attempts < timeouts.size() ? State::Connecting : State::Unreachable;
    if (relation.state == State::Unreachable)
        return;
    const double limit =
        timeouts.at(relation.attempts++) + (10 * (_costs.roundTrip(initiator) + _costs.roundTrip(target)));
    _schedule.issue(ConnectPeer{target, _members[target].contact, limit, initiator},
                    {.kind = PendingInstruction::Kind::ConnectPeer, .location = initiator, .peer = target});
    ++_attempts;
}

void Peers::connectEnded(DeviceId first, DeviceId second, bool succeeded) {
    --_attempts;
    State& state = _relations[std::minmax(first, second)].state;
    if (state == State::Connecting && succeeded)
        state = State::Direct;
    else if (state == State::Connecting)
        tryNext(second, first);
}

void Peers::disconnected(DeviceId first, DeviceId second) {
    const State state = stateOf(first, second);
    if (state == State::Untried || state == State::Unreachable || state == State::Disconnected)
        return;
    _relations[std::minmax(first, second)].state = State::Disconnected;
    for (const auto& [device, peer] : {Pair(first, second), Pair(second, first)}) {
        if (!_members[device].lost)
            _schedule.issue(DisconnectPeer{peer, "its connection to " + _members[peer].info.label() + " was lost"},
                            {.location = device});
    }
}

std::vector<Peers::Pair> Peers::unreachable() const {
    std::vector<Pair> pairs;
    for (const auto& [pair, relation] : _relations) {
        if (relation.state == State::Unreachable)
            pairs.push_back(pair);
    }
    return pairs;
}

void Peers::lost(DeviceId device) {
    for (DeviceId other; other.value < _members.size(); ++other.value)
        disconnected(device, other);
}

} // namespace jcl::plan
