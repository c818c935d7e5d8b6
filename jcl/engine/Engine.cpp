#include <jcl/engine/Engine.h>

#include <jcl/Error.h>
#include <jcl/engine/HistoryWriter.h>
#include <jcl/engine/Reconnector.h>
#include <jcl/engine/Tracer.h>
#include <jcl/system/Remark.h>

#include <utility>

#include <fmt/core.h>

namespace jcl::engine {

using namespace protocol; // NOLINT(google-build-using-namespace): all here is about the log

Engine::Engine(const settings::Settings& settings, bool recovers, bool expectsWorkers, bool keepsHistory)
    : _store(std::make_shared<SnapshotStore>(settings.size("checkpoint-memory"), settings.cacheFolder())),
      _planner({recovers, settings.patienceSeconds(),
                [store = _store](std::uint64_t size) { return store->take(size); }, expectsWorkers,
                settings.isOn("poison")}),
      _tracer(settings.text("trace").empty() ? nullptr : std::make_unique<Tracer>(settings.text("trace"), _planner)),
      _host(_store, listenerFor(hostDevice)), _explains(settings.isOn("explain")),
      _historyWriter(!keepsHistory ? nullptr : std::make_unique<HistoryWriter>(settings.cacheFolder(), [this] {
          const std::lock_guard lock(_mutex);
          return _planner.takeLearnt();
      })) {}

Engine::~Engine() = default;

void Engine::requireOwnProcess() const {
    if (isInherited())
        throw Error("a grid cannot be used in a process that was forked after it opened");
}

Engine::Lock Engine::enter() {
    requireOwnProcess();
    return Lock(_mutex);
}

void Engine::setReconnector(std::unique_ptr<Reconnector> reconnector) {
    const std::lock_guard lock(_mutex);
    _reconnector = std::move(reconnector);
}

void Engine::join(const Connections& connections, const Joining& joining) {
    std::unique_lock order(_order, std::defer_lock);
    std::unique_lock lock(_mutex);
    if (_planner.awaitsWorker()) { // tasks that began while there was nothing to lose are in no journal
        lock.unlock();
        order.lock();
        lock.lock();
        _dispatcher.dispatch(true);
        _progressed.wait(lock, [this] { return _handles.empty(); });
    }
    _gridContext = connections.gridContext;
    for (const Connections::Device& device : connections.devices) {
        const DeviceId id{_planner.members().size()};
        if (_closed)
            return;
        if (joining)
            joining(device.info);
        _dispatcher.addLink(device.link);
        if (device.link)
            _links.emplace_back(device.link)->start(listenerFor(id));
        record(MemberJoined{device.info, device.roundTripSeconds, device.contact});
        if (!device.link)
            record(MemberLost{id, device.failure});
    }
    waitUntil(lock, [this] { return _closed || !_planner.peers().meeting(); }, 1);
}

Link::Listener Engine::listenerFor(DeviceId device) {
    return {[this, device](std::vector<Completion> completions) {
                const std::lock_guard lock(_mutex);
                ended(device, std::move(completions));
            },
            [this, device](const std::string& reason, bool crashed) {
                const std::lock_guard lock(_mutex);
                lose(device, reason, crashed);
            },
            [this, device] {
                const std::lock_guard lock(_mutex);
                record(MemberLeaving{device, "its worker was asked to stop"}, true);
            },
            [this, device](DeviceId peer) {
                const std::lock_guard lock(_mutex);
                record(PeersDisconnected{device, peer});
            },
            [this, device](const Load& load) {
                const std::lock_guard lock(_mutex);
                record(MemberLoaded{device, load});
            }};
}

void Engine::close(const std::function<bool()>& finished) {
    {
        std::unique_lock lock(_mutex);
        _dispatcher.dispatch(true);
        waitUntil(lock, finished, forever);
        _closed = true;
        _progressed.notify_all();
    }
    if (_reconnector)
        _reconnector->stop();
    _host.close();
    for (const std::shared_ptr<Link>& link : _links)
        link->close();
}

void Engine::record(LogEntry::Event event, bool urgent) {
    if (_closed)
        return;
    const double now = seconds();
    entering(event);
    if (const auto* news = _tracer ? std::get_if<InstructionsEnded>(&event) : nullptr)
        _tracer->ended(news->completions, now);
    _planner.apply({now, std::move(event)});
    carryOut(now, urgent);
    while (!_taken.empty()) {
        for (const Completion& turn : _taken)
            _dispatcher.ended(hostDevice, turn.id);
        _planner.apply({now, InstructionsEnded{std::exchange(_taken, {})}});
        carryOut(now, urgent);
    }
    _progressed.notify_all();
}

/// A task that runs again after a loss may come here twice. The application gets one turn, and only a sound one.
void Engine::beginTurn(const Instruction& turn) {
    TaskHandle& taskHandle = *_handles.at(std::get<GrantAccess>(turn.operation).task);
    if (!_planner.hasFailed(turn.id) && taskHandle.turn == InstructionId()) {
        taskHandle.turn = turn.id;
        auto callback = std::exchange(taskHandle.callback, std::nullopt);
        if (!callback)
            return taskHandle.reach(TaskHandle::Stage::Turn);
        if (!callback->brief)
            return _host.take(turn.id, std::move(callback->work));
        callback->work();
    }
    _taken.push_back({turn.id});
}

void Engine::explain(const plan::Outcome& outcome) const {
    const plan::Placement& placement = outcome.placement;
    if (!placement.call || outcome.failure || !outcome.shares.empty())
        return;
    system::remark(fmt::format("{}\n  it ran for {:.3f} ms", placement.explain([this](DeviceId device) {
        return _planner.members()[device].info.label();
    }),
                               1e3 * outcome.deviceStats.at(placement.device.value).busySeconds));
}

void Engine::dispatch(bool urgent) {
    for (Instruction& own : _dispatcher.dispatch(urgent)) {
        if (const InstructionId id = own.id; std::holds_alternative<GrantAccess>(own.operation))
            turnCame(std::move(own));
        else if (_host.run(std::move(own)))
            _taken.push_back({id});
    }
}

void Engine::carryOut(double now, bool urgent) {
    plan::Output& output = _planner.output();
    for (auto next = output.instructions.begin(); _tracer && next != output.instructions.end(); ++next)
        _tracer->issued(*next);
    admit(output);
    for (Instruction& instruction : output.instructions)
        _dispatcher.add(std::move(instruction));
    for (const auto& [device, id] : output.abandoned)
        _dispatcher.abandon(device, id);
    dispatch(urgent);
    for (const MemberLost& dismissed : std::exchange(output.dismissed, {}))
        _dispatcher.link(dismissed.device)->dismiss(dismissed.reason);
    for (plan::Outcome& outcome : output.outcomes) {
        if (_explains)
            explain(outcome);
        const auto taskHandle = std::move(_handles.extract(outcome.task).mapped());
        taskHandle->outcome = std::move(outcome);
        taskHandle->seconds = now - taskHandle->submittedAt;
        taskHandle->recovery = _planner.recovery().since(taskHandle->recovery);
        taskHandle->callback.reset();
        taskHandle->reach(TaskHandle::Stage::Ended);
    }
    constexpr std::size_t mostKept = 4096; // one command on scattered bytes may need far more
    output.instructions.clear();
    if (output.instructions.capacity() > mostKept)
        output.instructions.shrink_to_fit();
    output.abandoned.clear();
    output.outcomes.clear();
    output.wakeAt.reset();
}

void Engine::ended(DeviceId device, std::vector<Completion> completions) {
    if (_closed)
        return;
    for (const Completion& completion : completions)
        _dispatcher.ended(device, completion.id);
    hear(device, std::move(completions));
}

void Engine::lose(DeviceId device, const std::string& reason, bool crashed) {
    const plan::Member& member = _planner.members()[device];
    if (member.gone)
        return;
    // What a kernel has caused, its job's error tells.
    const bool told = !crashed && !member.dismissed && !_closed && _planner.recovers();
    const bool left = !member.lost.empty();
    _dispatcher.advanceEpoch();
    record(MemberLost{device, reason, crashed}, true);
    if (!_reconnector)
        return;
    const double patience = _planner.members().present().empty() ? _planner.patientUntil() - seconds() : 0;
    if (told)
        system::remark(
            fmt::format("{} {}: {}{}", member.info.label(), left ? "has left" : "is lost", member.lost,
                        patience > 0 ? fmt::format("; jobs wait {:.0f} s for another device", patience) : ""));
    _reconnector->lost(device, told);
}

BufferId Engine::addBuffer(std::shared_ptr<std::byte> memory, std::uint64_t size, std::string filling) {
    const Lock lock = enter();
    ++_lastBuffer.value;
    record(AddBuffer{_lastBuffer, std::move(memory), size, std::move(filling)});
    return _lastBuffer;
}

void Engine::dropBuffer(BufferId buffer) {
    std::unique_lock lock(_mutex);
    record(DropBuffer{buffer});
    keepUp(lock);
}

std::shared_ptr<TaskHandle> Engine::newHandle() {
    auto taskHandle = std::make_shared<TaskHandle>();
    taskHandle->task = {++_lastTask.value};
    taskHandle->submittedAt = seconds();
    taskHandle->recovery = _planner.recovery();
    _handles.emplace_hint(_handles.end(), taskHandle->task, taskHandle);
    return taskHandle;
}

plan::FailurePointer Engine::access(BufferId buffer, Interval bytes, HostAccess::Kind kind,
                                    const std::function<void()>& turn) {
    std::exception_ptr thrown;
    const auto guarded = [&] {
        try {
            turn();
        } catch (...) {
            thrown = std::current_exception();
        }
    };
    const auto taskHandle = accessNow(buffer, bytes, kind, guarded);
    if (!taskHandle->reached(TaskHandle::Stage::Ended))
        await(*taskHandle);
    if (thrown)
        std::rethrow_exception(thrown);
    return taskHandle->outcome.failure;
}

void Engine::awaitRoom(Lock& lock) {
    constexpr std::size_t mostUnfinished = 4096;
    waitUntil(lock, [this] { return _handles.size() < mostUnfinished; }, forever);
}

std::shared_ptr<TaskHandle> Engine::accessLater(BufferId buffer, Interval bytes, HostAccess::Kind kind,
                                                std::function<void()> turn) {
    const auto order = keepTogether();
    std::unique_lock lock(_mutex);
    awaitRoom(lock);
    auto taskHandle = newHandle();
    taskHandle->callback = {std::move(turn), bytes.size() <= HostLink::briefBytes};
    record(HostAccess{taskHandle->task, buffer, bytes, kind});
    keepUp(lock);
    return taskHandle;
}

std::shared_ptr<TaskHandle> Engine::run(Command command) {
    const auto order = keepTogether();
    std::unique_lock lock(_mutex);
    awaitRoom(lock);
    auto taskHandle = newHandle();
    std::visit(
        [&](auto& one) {
            one.task = taskHandle->task;
            record(std::move(one));
        },
        command);
    keepUp(lock);
    return taskHandle;
}

void Engine::cancel(const TaskHandle& taskHandle) {
    const Lock lock = enter();
    record(CancelJob{taskHandle.task}, true);
}

double Engine::progress(const TaskHandle& taskHandle) {
    Lock lock = enter();
    refresh(lock);
    return taskHandle.reached(TaskHandle::Stage::Ended) ? taskHandle.outcome.progress
                                                        : _planner.progress(taskHandle.task);
}

void Engine::drain() {
    std::unique_lock lock(_mutex);
    _dispatcher.dispatch(true);
    awaitLast(lock, [this, last = _lastTask] { return _handles.empty() || _handles.begin()->first > last; });
    waitUntil(lock, [this] { return _planner.idle(); }, 10);
}

void Engine::hurry() {
    const Lock lock = enter();
    _dispatcher.dispatch(true);
}

void Engine::saveHistory() {
    if (_historyWriter)
        _historyWriter->save();
}

std::vector<DeviceId> Engine::present() {
    const Lock lock = enter();
    return _planner.members().present();
}

std::vector<std::pair<DeviceId, DeviceId>> Engine::unreachablePairs() {
    Lock lock = enter();
    waitUntil(lock, [this] { return !_planner.peers().meeting(); }, forever);
    return _planner.peers().apart();
}

bool Engine::recovers() {
    const Lock lock = enter();
    return _planner.recovers();
}

plan::Recovery Engine::recovery() {
    const Lock lock = enter();
    return _planner.recovery();
}

std::string Engine::lossOf(DeviceId device) {
    const Lock lock = enter();
    return _planner.members()[device].lost;
}

std::vector<plan::Member> Engine::members() {
    const Lock lock = enter();
    std::vector<plan::Member> members;
    for (DeviceId id; id.value < _planner.members().size(); ++id.value)
        members.push_back(_planner.members()[id]);
    return members;
}

} // namespace jcl::engine
