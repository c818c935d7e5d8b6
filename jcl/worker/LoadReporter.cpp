#include <jcl/worker/LoadReporter.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace jcl::worker {
namespace {

/// Whether two loads differ enough to change the client's choice of device.
bool differs(const protocol::Load& one, const protocol::Load& other) {
    const auto [less, more] = std::minmax(one.seconds, other.seconds);
    return one.clients != other.clients || one.launches != other.launches || more > (2 * less) + 0.002 ||
           std::abs(one.duty - other.duty) > 0.15 || (one.duty == 0) != (other.duty == 0);
}

} // namespace

double LoadReporter::Reading::contention(double now, const SharedLoadTable::View& view) const {
    return now > at ? std::max(view.busySeconds - busySeconds, 0.0) / (now - at) : static_cast<double>(view.load.busy);
}

void LoadReporter::queued(const std::vector<protocol::Instruction>& instructions) {
    const std::lock_guard lock(_mutex);
    const double now = system::steadySeconds();
    if (_backlog.launches() == 0)
        _launchBegan = {now, _loadTable.others(now).busySeconds};
    for (const protocol::Instruction& instruction : instructions) {
        _meter.queued(instruction);
        if (const auto* launch = std::get_if<protocol::Launch>(&instruction.operation))
            _backlog.add(instruction.id, launch->expectedSeconds > 0 ? std::min(launch->expectedSeconds, 1e7) : 0, now);
    }
    _loadTable.post(_backlog.launches(), _backlog.wait(now), now);
    if (std::exchange(_watching, true))
        return;
    _lastReading = _launchBegan;
    _reactor.post([this] { watch(); });
}

void LoadReporter::ended(std::vector<protocol::Completion>& completions) {
    const std::lock_guard lock(_mutex);
    const double now = system::steadySeconds();
    const SharedLoadTable::View view = _loadTable.others(now);
    const Reading began = _launchBegan;
    for (protocol::Completion& completion : completions) {
        _meter.ended(completion);
        if (!_backlog.remove(completion.id, now))
            continue;
        completion.contention = began.contention(now, view);
        _launchBegan = {now, view.busySeconds};
    }
    update(now, view);
}

void LoadReporter::update(double now, const SharedLoadTable::View& view) {
    constexpr double memorySeconds = 0.03;
    constexpr double shortestPeriod = 0.002;
    _loadTable.post(_backlog.launches(), _backlog.wait(now), now);
    if (now < _lastReading.at + shortestPeriod)
        return;
    _duty += (_lastReading.contention(now, view) - _duty) * (1 - std::exp((_lastReading.at - now) / memorySeconds));
    _lastReading = {now, view.busySeconds};
    protocol::Load load = view.load;
    load.duty = _duty < 0.02 ? 0 : _duty;
    if (differs(load, _lastSent))
        _send(_lastSent = load);
}

void LoadReporter::watch() {
    using namespace std::chrono_literals;
    const std::lock_guard lock(_mutex);
    const double now = system::steadySeconds();
    update(now, _loadTable.others(now));
    const auto period = _lastSent.clients > 0 ? 10ms : 100ms;
    _reactor.postAfter(_chooses ? period : 250ms, [this] { watch(); });
}

} // namespace jcl::worker
