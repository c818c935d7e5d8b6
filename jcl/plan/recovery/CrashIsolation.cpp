#include <jcl/plan/recovery/CrashIsolation.h>

#include <fmt/format.h>

#include <utility>

namespace jcl::plan {
namespace {

/// A kernel that writes out of bounds need not crash: it may have damaged other executors, which then fail later.
void replaceExecutorsOf(Members& members, Schedule& schedule, const Task& suspect, const std::string& label) {
    std::set<DeviceId> devices;
    for (DeviceId device; device.value < suspect.outcome.deviceStats.size(); ++device.value) {
        if (suspect.outcome.deviceStats[device.value].chunks > 0)
            devices.insert(device);
    }
    for (const auto& [id, pending] : schedule.allPending()) {
        if (pending.kind == PendingInstruction::Kind::Launch && pending.owner.task == suspect.id())
            devices.insert(pending.location.device());
    }
    for (const DeviceId device : devices) {
        Member& member = members[device];
        if (member.isPresent() && !member.info.isLocal() && !std::exchange(member.dismissed, true))
            schedule.dismiss(device, "its executor was ended, since " + label + " may have crashed another");
    }
}

} // namespace

bool isolateCrash(Members& members, Schedule& schedule, Journal& journal,
                  const PooledMap<TaskId, std::shared_ptr<Task>>& tasks, const MemberLost& loss) {
    constexpr unsigned mostLosses = 10; // a system short of memory can kill executors without any crash
    const Member& member = members[loss.device];
    const std::string cause = member.info.label() + ": " + loss.reason;
    std::set<TaskId> present;
    std::set<TaskId> launched; // may include tasks that have ended and left an orphaned chunk
    for (const auto& [id, pending] : schedule.allPending()) {
        if (pending.location == loss.device)
            present.insert(pending.owner.task);
        if (pending.location == loss.device && pending.kind == PendingInstruction::Kind::Launch)
            launched.insert(pending.owner.task);
    }

    bool crashedTwice = false;
    for (const TaskId id : present) {
        TrackedCommand* tracked = journal.commandOf(id);
        if (tracked == nullptr || tracked->failure || !tasks.contains(id))
            continue;
        const auto* job = std::get_if<RunJob>(&tracked->command);
        const std::string label = job != nullptr ? job->call->label() : "a transfer";
        const bool suspect = loss.crashed && launched.contains(id);
        if (suspect && !tracked->crash.empty() && launched.size() == 1) {
            tracked->failure =
                makeFailure(Failure::Cause::Device,
                            fmt::format("{} crashed a device twice\n  {}\n  {}", label, tracked->crash, cause), id);
            crashedTwice = true;
        } else if (++tracked->losses >= mostLosses) {
            tracked->failure = makeFailure(
                Failure::Cause::Connection,
                fmt::format("{} was given up after {} of its devices were lost, the last {}", label, mostLosses, cause),
                id);
        } else if (suspect) {
            tracked->crash = cause;
        }
        if (suspect)
            replaceExecutorsOf(members, schedule, *tasks.at(id), label);
        if (tracked->failure || suspect)
            tasks.at(id)->fail(tracked->failure ? tracked->failure : member.loss(id));
    }
    return crashedTwice;
}

std::string suspectsOn(const Schedule& schedule, DeviceId device) {
    constexpr std::size_t mostNamed = 4; // an executor runs launches in order, and reports soon
    std::vector<std::string> labels;
    for (const auto& [id, pending] : schedule.allPending()) {
        const auto* job =
            pending.location == device && pending.job ? std::get_if<RunJob>(&pending.job->tracked.command) : nullptr;
        if (job != nullptr && labels.size() < mostNamed && std::ranges::count(labels, job->call->label()) == 0)
            labels.push_back(job->call->label());
    }
    return labels.empty() ? "" : fmt::format(" in {}", fmt::join(labels, " or "));
}

} // namespace jcl::plan
