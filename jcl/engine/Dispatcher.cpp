#include <jcl/engine/Dispatcher.h>

#include <jcl/engine/PlanLog.h>
#include <jcl/system/Remark.h>

#include <thread>
#include <utility>

namespace jcl::engine {
namespace {

bool isShortLaunch(const protocol::Instruction& instruction) {
    const auto* launch = std::get_if<protocol::Launch>(&instruction.operation);
    return launch != nullptr && launch->isBrief();
}

} // namespace

void Dispatcher::addLink(std::shared_ptr<Link> link, bool isNear) {
    _sendingOrder.insert(isNear ? _sendingOrder.end() : _sendingOrder.begin(), _outboxes.size());
    _outboxes.push_back({std::move(link), isNear});
}

void Dispatcher::add(protocol::Instruction instruction) {
    if (_logs)
        system::remark(describe(instruction));
    const protocol::Location location = instruction.location;
    const auto lane = location.isClient() ? std::nullopt : executor::DependencyTracker::Lane(location.device().value);
    _dependencies.add(std::move(instruction), lane);
}

void Dispatcher::abandon(protocol::DeviceId device, protocol::InstructionId id) {
    if (!_dependencies.knows(id))
        return;
    _abandoned.insert(id);
    Outbox& outbox = _outboxes.at(device.value);
    outbox.batch.abandoned.push_back(id);
    outbox.due = true;
}

void Dispatcher::ended(protocol::Location location, protocol::InstructionId id) {
    _dependencies.ended(id);
    _abandoned.erase(id);
    if (!location.isClient()) {
        Outbox& outbox = _outboxes[location.device().value];
        --outbox.sent;
        outbox.due = outbox.due || !outbox.batch.instructions.empty();
    }
}

std::vector<protocol::Instruction> Dispatcher::dispatch(bool urgent) {
    constexpr std::size_t mostHeld = 64; // short launches held back for one batch
    std::vector<protocol::Instruction> own;
    while (auto instruction = _dependencies.take()) {
        if (instruction->location.isClient()) {
            own.push_back(std::move(*instruction));
            continue;
        }
        // A download ends in the client, so only the client can order what follows it.
        if (!std::holds_alternative<protocol::Download>(instruction->operation))
            _dependencies.started(instruction->id);
        Outbox& outbox = _outboxes[instruction->location.device().value];
        if (_abandoned.contains(instruction->id))
            outbox.batch.abandoned.push_back(instruction->id);
        // A held launch goes once a sent instruction ends. One that was planned after it may be waiting for it.
        outbox.latest = std::max(outbox.latest, instruction->id);
        outbox.due = outbox.due || !isShortLaunch(*instruction) || instruction->id != outbox.latest ||
                     outbox.batch.instructions.size() + 1 >= std::min(outbox.sent, mostHeld);
        outbox.batch.instructions.push_back(std::move(*instruction));
    }
    bool hasSentFar = false;
    for (const std::size_t device : _sendingOrder) {
        Outbox& outbox = _outboxes[device];
        if (!std::exchange(outbox.due, false) && (!urgent || outbox.batch.instructions.empty()))
            continue;
        if (std::exchange(hasSentFar, !outbox.isNear) && outbox.isNear && outbox.sent == 0)
            std::this_thread::yield(); // to ZeroMQ's thread, if it waits for this core
        outbox.sent += outbox.batch.instructions.size();
        outbox.link->send(std::exchange(outbox.batch, {}));
    }
    return own;
}

} // namespace jcl::engine
