#include <jcl/plan/memory/Router.h>

namespace jcl::plan {
namespace {

constexpr double secondsPerMessage = 20e-6;

} // namespace

void Router::switchTask(TaskId task) {
    if (task == _task)
        return;
    _task = task;
    _loads.clear();
    _arrivals.clear();
    // Only transfers to and from the client are timed, so most rates are guesses. All links are given the slowest rate,
    // since a link that is wrongly taken to be fast would get a double load.
    _secondsPerByte = 0;
    for (DeviceId device; device.value < _members.size(); ++device.value)
        _secondsPerByte = std::max(_secondsPerByte, _costs.transferSeconds(device, 1));
}

double Router::secondsFor(const Strided& bytes) const {
    return secondsPerMessage + (_secondsPerByte * static_cast<double>(bytes.size()));
}

double Router::arrivalFrom(const Window& source, const Strided& bytes, DeviceId to) {
    double start = _loads[source.location].out;
    source.uses.visit(bytes, [&](const Strided&, const Uses::Use& use) {
        if (const auto found = _arrivals.find(use.writer); found != _arrivals.end())
            start = std::max(start, found->second);
    });
    // The last term breaks ties: of sources that would all keep the destination busy, the one ready first wins.
    return std::max(start + (_costs.roundTrip(to) / 2), _loads[to].in) + secondsFor(bytes) + (start / 1024);
}

Window& Router::choose(const Directory::Entry& entry, const Strided& bytes, Location to, TaskId task, bool spread) {
    Window* host = nullptr;
    for (const WindowId id : entry.holders) {
        Window& holder = _windows.at(id);
        if (holder.location == to)
            return holder;
        host = holder.location.isClient() ? &holder : host;
    }

    // A few bytes that the application wrote travel inside the instruction, which is sent anyway.
    if (host != nullptr &&
        (_clientIsEverywhere || (bytes.size() <= maxInlineBytes && !_observer.wasChanged(host->buffer))))
        return *host;

    switchTask(task);
    const auto isNear = [this](Location end) { return _costs.isNear(end.device()); };
    Window* best = nullptr;
    double soonest = 0;
    for (const WindowId id : entry.holders) {
        Window& holder = _windows.at(id);
        if (!_peers.direct(holder.location, to))
            continue;
        const Member& member = _members[holder.location.device()];
        const bool busy = member.info.kernelsBlockTransfers || member.orphanedChunks > 0;
        if (host != nullptr && (busy || (isNear(to) && !isNear(holder.location))))
            continue;
        constexpr double lastResort = 1e6;
        const double arrival =
            (id == entry.origin && !spread ? 0 : arrivalFrom(holder, bytes, to.device())) + (busy ? lastResort : 0);
        if (best == nullptr || arrival < soonest) {
            best = &holder;
            soonest = arrival;
        }
    }
    if (best != nullptr)
        return *best;
    Window& last = _windows.at(entry.holders.back());
    if (!to.isClient() && !last.location.isClient())
        _peers.connect(to.device(), last.location.device());
    return host != nullptr ? *host : _windows.at(entry.holders.front());
}

void Router::booked(const Window& source, const Strided& bytes, DeviceId to, InstructionId arrival, TaskId task) {
    switchTask(task);
    _arrivals[arrival] = arrivalFrom(source, bytes, to);
    const double seconds = secondsFor(bytes);
    _loads[source.location].out += seconds;
    _loads[to].in += seconds;
}

} // namespace jcl::plan
