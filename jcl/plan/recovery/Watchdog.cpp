#include <jcl/plan/recovery/Watchdog.h>

#include <utility>

namespace jcl::plan {
namespace {

constexpr double lookSeconds = 0.05;
constexpr double graceSeconds = 1; // for a cancelled job's launches to end before their executor is ended

} // namespace

void Watchdog::resume() {
    if (_left.empty() && _stopping.empty())
        _lookedAt = _clock.now;
}

void Watchdog::limit(TaskId task, double seconds) {
    resume();
    _left.try_emplace(task, seconds);
}

void Watchdog::cancelled(TaskId task) {
    resume();
    if (_members.recovers) // otherwise the executor's data would be lost with it
        _stopping.try_emplace(task, _clock.now + graceSeconds);
}

std::vector<TaskId> Watchdog::look() {
    if (_left.empty() && _stopping.empty())
        return {};
    if (_clock.now < _lookedAt + lookSeconds) {
        _schedule.wakeBy(_lookedAt + (1.01 * lookSeconds));
        return {};
    }
    const double passed = std::min(_clock.now - std::exchange(_lookedAt, _clock.now), _longestTick);
    _schedule.wakeBy(_clock.now + (1.01 * lookSeconds));

    std::set<DeviceId> busy;
    std::set<TaskId> present;
    std::set<TaskId> running;
    for (const auto& [id, pending] : _schedule.allPending()) {
        if (pending.kind != PendingInstruction::Kind::Launch)
            continue;
        present.insert(pending.owner.task);
        if (_schedule.openInput(id) || !busy.insert(pending.location.device()).second)
            continue;
        running.insert(pending.owner.task);
        Member& member = _members[pending.location.device()];
        if (const auto stop = _stopping.find(pending.owner.task);
            stop != _stopping.end() && stop->second <= _clock.now && !member.lost && !member.info.isLocal() &&
            !std::exchange(member.dismissed, true))
            _schedule.dismiss(pending.location.device(), "its executor was ended to stop a cancelled job");
    }
    std::erase_if(_stopping, [&](const auto& entry) { return !present.contains(entry.first); });

    std::vector<TaskId> overdue;
    for (const TaskId task : running) {
        const auto left = _left.find(task);
        if (left == _left.end())
            continue;
        left->second -= passed;
        if (left->second < 0) {
            overdue.push_back(task);
            _left.erase(left);
        }
    }
    return overdue;
}

} // namespace jcl::plan
