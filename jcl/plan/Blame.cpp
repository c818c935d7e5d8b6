#include <jcl/plan/Blame.h>

#include <jcl/plan/Roster.h>

#include <fmt/format.h>

#include <utility>

namespace jcl::plan {
namespace {

/// A kernel that writes astray need not crash. It may as well have damaged an executor, which then hangs or errs later.
void replaceExecutorsOf(World& world, const Task& suspect, const std::string& label) {
    std::set<DeviceId> devices;
    for (DeviceId device; device.value < suspect.outcome.tallies.size(); ++device.value) {
        if (suspect.outcome.tallies[device.value].chunks > 0)
            devices.insert(device);
    }
    for (const auto& [id, flight] : world.schedule.flights()) {
        if (flight.kind == Flight::Kind::Launch && flight.owner.task == suspect.id())
            devices.insert(flight.device);
    }
    for (const DeviceId device : devices) {
        Member& member = world.members[device];
        if (member.lost.empty() && !member.info.isLocal() && !std::exchange(member.dismissed, true))
            world.output.dismissed.push_back(
                {device, "its executor was ended, since " + label + " may have crashed another"});
    }
}

} // namespace

bool blame(World& world, Journal& journal, const std::map<TaskId, std::shared_ptr<Task>>& tasks,
           const MemberLost& loss) {
    constexpr unsigned mostLosses = 10; // a system that is short of memory kills an executor, and no kernel crashes
    const Member& member = world.members[loss.device];
    const std::string cause = member.info.label() + ": " + loss.reason;
    std::set<TaskId> present;
    std::set<TaskId> launched; // some of which may have ended, and left a chunk astray
    for (const auto& [id, flight] : world.schedule.flights()) {
        if (flight.device == loss.device)
            present.insert(flight.owner.task);
        if (flight.device == loss.device && flight.kind == Flight::Kind::Launch)
            launched.insert(flight.owner.task);
    }

    bool convicted = false;
    for (const TaskId id : present) {
        Order* order = journal.orderOf(id);
        if (order == nullptr || order->failure || !tasks.contains(id))
            continue;
        const auto* job = std::get_if<RunJob>(&order->command);
        const std::string label = job != nullptr ? labelOf(*job->call) : "a transfer";
        const bool suspect = loss.crashed && launched.contains(id);
        if (suspect && !order->crash.empty() && launched.size() == 1) {
            order->failure =
                makeFailure(Failure::Cause::Device,
                            fmt::format("{} crashed a device twice\n  {}\n  {}", label, order->crash, cause), id);
            convicted = true;
        } else if (++order->losses >= mostLosses) {
            order->failure = makeFailure(
                Failure::Cause::Connection,
                fmt::format("{} was given up after {} of its devices were lost, the last {}", label, mostLosses, cause),
                id);
        } else if (suspect) {
            order->crash = cause;
        }
        if (suspect)
            replaceExecutorsOf(world, *tasks.at(id), label);
        if (order->failure || suspect)
            tasks.at(id)->fail(order->failure ? order->failure : member.loss(id));
    }
    return convicted;
}

std::string suspectsOn(const World& world, DeviceId device) {
    constexpr std::size_t mostNamed = 4; // it runs them in order, and reports soon
    std::vector<std::string> labels;
    for (const auto& [id, flight] : world.schedule.flights()) {
        const auto* job =
            flight.device == device && flight.job ? std::get_if<RunJob>(&flight.job->order.command) : nullptr;
        if (job != nullptr && labels.size() < mostNamed && std::ranges::count(labels, labelOf(*job->call)) == 0)
            labels.push_back(labelOf(*job->call));
    }
    return labels.empty() ? "" : fmt::format(" in {}", fmt::join(labels, " or "));
}

} // namespace jcl::plan
