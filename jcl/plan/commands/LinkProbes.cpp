#include <jcl/plan/commands/LinkProbes.h>

#include <jcl/plan/policy/RunTimes.h>

#include <array>

namespace jcl::plan {
namespace {

// The probes of one link double in size until one is telling.
constexpr std::uint64_t leastProbeBytes = 128 << 10;
constexpr std::uint64_t mostProbeBytes = 2 << 20;

// A program's start keeps both ends of a link busy with builds, so a link that was timed then is timed once more.
constexpr double secondsToSettle = 1;

/// Whether a probe was long enough, and about as fast as the one before. The first may be slowed by what it wakes, and
/// the next few may gain from a burst that the link allows.
bool isTelling(double seconds, double secondsBefore) {
    constexpr double longSeconds = 0.008;
    const bool agrees = seconds > 1.6 * secondsBefore && seconds < 2.5 * secondsBefore;
    return secondsBefore > 0 && seconds >= (agrees ? 1 : 8) * longSeconds;
}

} // namespace

bool LinkProbes::loadsNetwork(const PendingInstruction& pending) const {
    using Kind = PendingInstruction::Kind;
    const bool transfers = pending.kind == Kind::Upload || pending.kind == Kind::Download ||
                           pending.kind == Kind::Send || pending.kind == Kind::Receive;
    return transfers && pending.span.size() > maxInlineBytes && !_costs.isNear(pending.location.device());
}

bool LinkProbes::isNetworkLoaded() const {
    return std::ranges::any_of(_schedule.allPending(),
                               [this](const auto& entry) { return loadsNetwork(entry.second); });
}

/// A network that is never idle is timed all the same. That makes a link seem slower, and so counts only at first.
bool LinkProbes::isPatient() const {
    constexpr double patienceSeconds = 0.3;
    return _clock.now < _wantedSince.value_or(_clock.now) + patienceSeconds;
}

void LinkProbes::finish(DeviceId device) {
    std::erase(_unprobed, device);
    _wantedSince.reset();
}

bool LinkProbes::retired(const PendingInstruction& pending) {
    if (!_probe)
        return false;
    if (pending.owner.buffer != _probe->buffer) {
        _probe->disturbed = _probe->disturbed || loadsNetwork(pending);
        return false;
    }
    if (pending.kind != PendingInstruction::Kind::Upload)
        return false;
    const Probe probe = *std::exchange(_probe, std::nullopt);
    const double taken = _clock.now - probe.began;
    const double seconds = std::max(taken - (2 * _costs.roundTrip(probe.device)), taken / 2);
    _memory.windows.dropBuffer(probe.buffer);
    const bool isDisturbed = probe.disturbed || isNetworkLoaded();
    if (pending.failure || (isDisturbed && _costs.isLinkKnown(probe.device))) {
        finish(probe.device);
    } else if (isDisturbed && isPatient()) {
        _pausedUntil = _clock.now + (4 * taken);
    } else if (probe.bytes < mostProbeBytes && !isTelling(seconds, probe.secondsBefore)) {
        start(probe.device, 2 * probe.bytes, seconds);
    } else {
        _costs.transferred(probe.device, probe.bytes, seconds, _clock.now);
        if (_clock.busy < secondsToSettle)
            _probedEarly.push_back(probe.device);
        finish(probe.device);
    }
    return true;
}

bool LinkProbes::areAllThatIsPending() const {
    return _probe && std::ranges::all_of(_schedule.allPending(), [this](const auto& entry) {
               const PendingInstruction& pending = entry.second;
               return pending.owner.buffer == _probe->buffer || pending.kind == PendingInstruction::Kind::Allocate ||
                      (pending.kind == PendingInstruction::Kind::Other && pending.effects.empty());
           });
}

void LinkProbes::advance() {
    constexpr double pauseSeconds = 0.02;
    const auto needsProbe = [this](DeviceId device) {
        return _members[device].isPresent() && (!_costs.isLinkKnown(device) || _repeated == device) &&
               _members[device].budget() > 64 * mostProbeBytes;
    };
    if (_probe || _members.size() == 1)
        return;
    for (; _listed < _members.size(); ++_listed) {
        const auto power = [this](DeviceId device) { return powerOf(_members[device].info, UINT64_MAX); };
        _unprobed.insert(std::ranges::lower_bound(_unprobed, power({_listed}), {}, power), {_listed});
    }
    while (!_unprobed.empty() && !needsProbe(_unprobed.back()))
        finish(_unprobed.back());
    if (_unprobed.empty() && !_probedEarly.empty() && _clock.busy >= secondsToSettle) {
        _repeated = _unprobed.emplace_back(_probedEarly.front());
        _probedEarly.pop_front();
    }
    if (_unprobed.empty() || _clock.now < _pausedUntil)
        return;
    _wantedSince = _wantedSince.value_or(_clock.now);
    if (isPatient() && isNetworkLoaded())
        _pausedUntil = _clock.now + pauseSeconds;
    else
        start(_unprobed.back(), leastProbeBytes, 0);
}

void LinkProbes::start(DeviceId device, std::uint64_t bytes, double secondsBefore) {
    if (!_members[device].isPresent())
        return;
    const auto zeros = std::make_shared<std::vector<std::byte>>(bytes);
    const BufferId buffer = _memory.windows.addOwn({zeros, zeros->data()}, bytes);
    const Interval all{0, bytes};
    const Owner owner{.buffer = buffer};
    _memory.windows.written(*_memory.windows.buffer(buffer).host, all, {});
    std::array requests{Allocator::Request{buffer, all, all}};
    _memory.allocator.place(device, requests, owner);
    _memory.mover.fetch(*requests[0].window, all, {owner});
    _probe = {device, buffer, bytes, _clock.now, secondsBefore};
}

} // namespace jcl::plan
