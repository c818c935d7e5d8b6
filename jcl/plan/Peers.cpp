#include <jcl/plan/Peers.h>

namespace jcl::plan {

void Peers::joined(DeviceId device) {
    constexpr std::uint64_t neighbours = 32; // the others meet once one has data for another
    for (DeviceId other{device.value - std::min(device.value, neighbours)}; other < device; ++other.value)
        introduce(device, other);
}

Peers::State Peers::stateOf(DeviceId first, DeviceId second) const {
    const auto found = _states.find(std::minmax(first, second));
    return found == _states.end() ? State::Strangers : found->second;
}

void Peers::introduce(DeviceId first, DeviceId second) {
    if (stateOf(first, second) != State::Strangers)
        return;
    State& state = _states[std::minmax(first, second)];
    if (call(first, second))
        state = State::Calling;
    else
        state = call(second, first) ? State::CallingBack : State::Apart;
}

bool Peers::call(DeviceId caller, DeviceId called) {
    const Member& from = _members[caller];
    const Member& to = _members[called];
    if (from.contact.ports.empty() || to.contact.ports.empty() || !from.lost.empty() || !to.lost.empty() ||
        (to.contact.loopback && !from.contact.loopback))
        return false;
    const double limit = 2 + (10 * (_costs.roundTrip(caller) + _costs.roundTrip(called)));
    _schedule.issue(Meet{called, to.contact, limit}, {.kind = Flight::Kind::Meet, .device = caller, .peer = called});
    ++_calls;
    return true;
}

void Peers::met(DeviceId caller, DeviceId called, bool well) {
    --_calls;
    State& state = _states[std::minmax(caller, called)];
    if (state == State::Parted)
        return;
    if (well)
        state = State::Direct;
    else // NOLINTNEXTLINE(readability-suspicious-call-argument): it calls back
        state = state == State::Calling && call(called, caller) ? State::CallingBack : State::Apart;
}

void Peers::parted(DeviceId first, DeviceId second) {
    const State state = stateOf(first, second);
    if (state == State::Strangers || state == State::Apart || state == State::Parted)
        return;
    _states[std::minmax(first, second)] = State::Parted;
    for (const auto& [device, peer] : {Pair(first, second), Pair(second, first)}) {
        if (_members[device].lost.empty())
            _schedule.issue(Leave{peer, "its connection to " + _members[peer].info.label() + " was lost"},
                            {.device = device});
    }
}

void Peers::lost(DeviceId device) {
    for (DeviceId other; other.value < _members.size(); ++other.value)
        parted(device, other);
}

} // namespace jcl::plan
