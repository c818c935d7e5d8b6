#include <jcl/engine/Engine.h>
#include <jcl/engine/KernelReport.h>

#include <jcl/Error.h>
#include <jcl/engine/DirectCompletions.h>
#include <jcl/engine/HistoryWriter.h>
#include <jcl/engine/Reconnector.h>
#include <jcl/engine/Tracer.h>
#include <jcl/engine/replica/RankRounds.h>
#include <jcl/system/FileMemory.h>
#include <jcl/system/Remark.h>
#include <jcl/system/SharedMemory.h>

#include <fmt/core.h>

#include <utility>

namespace jcl::engine {

using namespace protocol; // NOLINT(google-build-using-namespace): all here is about the log

namespace {

plan::PlannerOptions optionsFor(const settings::Settings& settings, bool recovers, bool expectsWorkers, bool replicated,
                                const std::shared_ptr<SnapshotStore>& store) {
    plan::PlannerOptions options = replicated ? plan::PlannerOptions::forRanks() : plan::PlannerOptions();
    options.recovers = recovers && !replicated;
    options.patienceSeconds = settings.patienceSeconds();
    options.allocate = [store](std::uint64_t size) { return store->take(size); };
    options.expectsWorkers = expectsWorkers;
    options.reports = settings.reportFile().has_value();
    options.poisons = settings.isOn("poison");
    return options;
}

/// Empties a list for its next use, and frees it if it has grown large, as a command on scattered bytes makes it do.
template <class Item> void recycle(std::vector<Item>& list) {
    constexpr std::size_t mostKeptBytes = 1 << 18;
    list.clear();
    if (list.capacity() * sizeof(Item) > mostKeptBytes)
        list.shrink_to_fit();
}

} // namespace

Engine::Engine(const settings::Settings& settings, bool recovers, bool expectsWorkers, transport::Ranks* ranks)
    : _store(std::make_shared<SnapshotStore>(std::min(settings.size("checkpoint-memory"), system::usableMemory() / 8))),
      _planner(optionsFor(settings, recovers, expectsWorkers, ranks != nullptr, _store)),
      _tracer(settings.text("trace").empty() ? nullptr : std::make_unique<Tracer>(settings.text("trace"), _planner)),
      _dispatcher(settings.logs("plan")), _host(_store, listenerFor(Location::client())),
      _explains(settings.isOn("explain")),
      _historyWriter(ranks != nullptr || !settings.isOn("history")
                         ? nullptr
                         : std::make_unique<HistoryWriter>(settings.cacheFolder(), [this] {
                               const std::lock_guard lock(_mutex);
                               return _planner.takeLearnt();
                           })) {
    if (const auto file = settings.reportFile(); file && (ranks == nullptr || ranks->place().rank == 0))
        _report = &KernelReport::to(*file);
    if (ranks != nullptr)
        _source.reset(_rounds = new RankRounds(*this, *ranks, settings));
    else
        _source = std::make_unique<DirectCompletions>(*this);
}

std::shared_ptr<Engine> Engine::make(const settings::Settings& settings, bool recovers, bool expectsWorkers) {
    return system::makeThreaded<Engine>(settings, recovers, expectsWorkers,
                                        transport::Ranks::areWanted() ? transport::Ranks::ofProcess() : nullptr);
}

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
            joining(device);
        _hasSeveralMembers = id.value > 0;
        _sharesMemory = _sharesMemory || device.info.sharesMemory;
        const MemberJoined joined{device.info, device.roundTripSeconds, device.contact};
        _isAllNear = _isAllNear && joined.isNear();
        _dispatcher.addLink(device.link, joined.isNear());
        if (device.link)
            _links.emplace_back(device.link)->start(listenerFor(id));
        record(joined);
        if (!device.link)
            record(MemberLost{id, device.failure});
    }
}

void Engine::awaitPeers() {
    Lock lock = enter();
    constexpr double mostSeconds = 1; // two peers that need longer have their data relayed by the client meanwhile
    _source->waitUntil(lock, [this] { return _closed || !_planner.peers().connecting(); }, mostSeconds);
}

Link::Listener Engine::listenerFor(Location location) {
    const DeviceId device = location.device(); // the client's link reports only completions
    return {[this, location](std::vector<Completion> completions) {
                const std::lock_guard lock(_mutex);
                ended(location, std::move(completions));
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
                record(MemberLoadChanged{device, load});
            }};
}

Engine::~Engine() {
    {
        std::unique_lock lock(_mutex);
        _dispatcher.dispatch(true);
        // Another rank may need this rank's part of an instruction that no task waits for.
        _source->waitUntil(
            lock, [this] { return _handles.empty() && (_rounds == nullptr || _planner.idle()); }, forever);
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
    _source->entering(event);
    if (const auto* entry = _tracer ? std::get_if<InstructionsEnded>(&event) : nullptr)
        _tracer->ended(entry->completions, now);
    _planner.apply({now, std::move(event)});
    carryOut(now, urgent);
    passBrief(urgent);
    _progressed.notify_all();
}

/// Passes on the completions of work that the client did inline. It loops, since each may let more such work begin.
void Engine::passBrief(bool urgent) {
    while (!_endedAtOnce.empty()) {
        for (const Completion& completion : _endedAtOnce)
            _dispatcher.ended(Location::client(), completion.id);
        if (auto logged = _source->pass(Location::client(), std::exchange(_endedAtOnce, {})); logged.empty()) {
            dispatch(urgent);
        } else {
            const double now = seconds();
            _planner.apply({now, InstructionsEnded{std::move(logged)}});
            carryOut(now, urgent);
        }
    }
}

/// A task that runs again after a loss may come here twice. Access is granted once, and never to spoiled data.
void Engine::grantAccess(const Instruction& grant) {
    TaskHandle& taskHandle = *_handles.at(std::get<GrantAccess>(grant.operation).task);
    if (!_planner.hasFailed(grant.id) && taskHandle.grant == InstructionId()) {
        taskHandle.grant = grant.id;
        auto callback = std::exchange(taskHandle.callback, std::nullopt);
        if (!callback)
            return taskHandle.reach(TaskHandle::Stage::Granted);
        if (!callback->brief)
            return _host.take(grant.id, std::move(callback->work));
        callback->work();
    }
    _endedAtOnce.push_back({grant.id});
}

void Engine::explain(const protocol::Outcome& outcome) const {
    const protocol::Placement& placement = outcome.placement;
    if (!placement.call || outcome.failure || !outcome.shares.empty())
        return;
    system::remark(fmt::format("{}\n  it ran for {:.3f} ms", placement.explain([this](DeviceId device) {
        return _planner.members()[device].info.label();
    }),
                               1e3 * outcome.deviceStats.at(placement.device.value).busySeconds));
}

void Engine::dispatch(bool urgent) {
    for (Instruction& own : _dispatcher.dispatch(urgent)) {
        if (std::holds_alternative<GrantAccess>(own.operation))
            _grants.push_back(std::move(own));
        else if (auto completion = _host.run(std::move(own)))
            _endedAtOnce.push_back(std::move(*completion));
    }
    // A replica learns only in a round whether the bytes are spoiled, so it grants at once and the outcome tells.
    std::erase_if(_grants, [this](const Instruction& grant) {
        const bool begins = _rounds != nullptr || _planner.settled(grant.id);
        if (begins)
            grantAccess(grant);
        return begins;
    });
}

void Engine::carryOut(double now, bool urgent) {
    protocol::Output& output = _planner.output();
    for (auto next = output.instructions.begin(); _tracer && next != output.instructions.end(); ++next)
        _tracer->issued(*next);
    _source->filter(output);
    for (Instruction& instruction : output.instructions) {
        if (!holdsForReading(instruction))
            _dispatcher.add(std::move(instruction));
    }
    for (const auto& [device, id] : output.abandoned)
        _dispatcher.abandon(device, id);
    dispatch(urgent);
    for (const MemberLost& dismissed : std::exchange(output.dismissed, {}))
        _dispatcher.link(dismissed.device)->dismiss(dismissed.reason);
    for (protocol::Outcome& outcome : output.outcomes) {
        if (_explains)
            explain(outcome);
        if (_report != nullptr)
            _report->add(outcome, _planner.members());
        const auto taskHandle = std::move(_handles.extract(outcome.task).mapped());
        taskHandle->outcome = std::move(outcome);
        taskHandle->seconds = now - taskHandle->submittedAt;
        taskHandle->recovery = _planner.recovery().since(taskHandle->recovery);
        taskHandle->callback.reset();
        taskHandle->reach(TaskHandle::Stage::Ended);
    }
    recycle(output.instructions);
    recycle(output.outcomes);
    output.abandoned.clear();
    output.wakeAt.reset();
}

void Engine::ended(Location location, std::vector<Completion> completions) {
    if (_closed)
        return;
    for (const Completion& completion : completions)
        _dispatcher.ended(location, completion.id);
    auto logged = _source->pass(location, std::move(completions));
    if (logged.empty()) {
        dispatch(false);
        return passBrief(false);
    }
    // Other devices need not wait while the planner works, unless a failure may make it abandon what follows.
    if (_hasSeveralMembers && std::ranges::all_of(logged, &std::string::empty, &Completion::error))
        dispatch(false);
    record(InstructionsEnded{std::move(logged)});
}

void Engine::lose(DeviceId device, const std::string& reason, bool crashed) {
    const plan::Member& member = _planner.members()[device];
    if (member.lost)
        return;
    // A loss that a kernel has caused is reported by that job's error instead.
    const bool told = !crashed && !member.dismissed && !_closed && _planner.recovers();
    const bool left = !member.isPresent();
    record(MemberLost{device, reason, crashed}, true);
    if (!_reconnector)
        return;
    const double patience = _planner.members().present().empty() && !_reconnector->hasDeferred()
                                ? _planner.awaitDevicesUntil() - seconds()
                                : 0;
    if (told)
        system::remark(
            fmt::format("{} {}: {}{}", member.info.label(), left ? "has left" : "is lost", member.whyAbsent,
                        patience > 0 ? fmt::format("; jobs wait {:.0f} s for another device", patience) : ""));
    _reconnector->lost(device, told);
}

BufferId Engine::addBuffer(std::shared_ptr<std::byte> memory, std::uint64_t size, std::string fillPattern) {
    const Lock lock = enter();
    ++_lastBuffer.value;
    const bool shared = system::findShared(memory.get()).has_value();
    record(AddBuffer{_lastBuffer, std::move(memory), size, std::move(fillPattern), shared});
    return _lastBuffer;
}

void Engine::dropBuffer(BufferId buffer) {
    std::unique_lock lock(_mutex);
    record(DropBuffer{buffer});
    _source->keepUp(lock);
}

std::shared_ptr<TaskHandle> Engine::newHandle() {
    auto taskHandle = makePooled<TaskHandle>();
    taskHandle->task = {++_lastTask.value};
    taskHandle->submittedAt = seconds();
    taskHandle->recovery = _planner.recovery();
    _handles.emplace_hint(_handles.end(), taskHandle->task, taskHandle);
    return taskHandle;
}

protocol::FailurePointer Engine::access(BufferId buffer, Interval bytes, HostAccess::Kind kind,
                                        const std::function<void()>& work) {
    std::exception_ptr thrown;
    const auto guarded = [&] {
        try {
            work();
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

/// The calling thread makes the access itself, except in a replica, which must be free to wait in rounds.
std::shared_ptr<TaskHandle> Engine::accessNow(BufferId buffer, Interval bytes, HostAccess::Kind kind,
                                              const std::function<void()>& work) {
    if (_rounds != nullptr)
        return accessLater(buffer, bytes, kind, work);
    auto order = keepTogether();
    Lock lock(_mutex);
    auto taskHandle = newHandle();
    record(HostAccess{taskHandle->task, buffer, bytes, kind}, true);
    lock.unlock();
    order.unlock();
    await(*taskHandle, TaskHandle::Stage::Granted);
    if (!taskHandle->reached(TaskHandle::Stage::Ended)) {
        work();
        lock.lock();
        ended(Location::client(), {{taskHandle->grant}});
    }
    return taskHandle;
}

void Engine::awaitRoom(Lock& lock) {
    constexpr std::size_t mostUnfinished = 4096; // tasks; slows down an application that submits faster than they end
    _source->waitUntil(lock, [this] { return _handles.size() < mostUnfinished; }, forever);
}

std::shared_ptr<TaskHandle> Engine::accessLater(BufferId buffer, Interval bytes, HostAccess::Kind kind,
                                                std::function<void()> work) {
    const auto order = keepTogether();
    std::unique_lock lock(_mutex);
    awaitRoom(lock);
    auto taskHandle = newHandle();
    taskHandle->callback = {std::move(work), bytes.size() <= HostLink::briefBytes};
    record(HostAccess{taskHandle->task, buffer, bytes, kind});
    _source->keepUp(lock);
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
    _source->keepUp(lock);
    return taskHandle;
}

void Engine::narrow(const TaskHandle& taskHandle, std::shared_ptr<const protocol::KernelCall> call) {
    const Lock lock = enter();
    record(protocol::NarrowJob{taskHandle.task, std::move(call)}, true);
}

void Engine::cancel(const TaskHandle& taskHandle) {
    const Lock lock = enter();
    record(CancelJob{taskHandle.task}, true);
}

double Engine::progress(const TaskHandle& taskHandle) {
    Lock lock = enter();
    _source->waitUntil(lock, [] { return false; }, 0); // a replica hears of progress only in a round
    return taskHandle.reached(TaskHandle::Stage::Ended) ? taskHandle.outcome.progress
                                                        : _planner.progress(taskHandle.task);
}

void Engine::drain() {
    std::unique_lock lock(_mutex);
    _dispatcher.dispatch(true);
    const auto finished = [this, last = _lastTask] { return _handles.empty() || _handles.begin()->first > last; };
    if (_rounds != nullptr)
        _rounds->finish(lock, finished);
    _source->waitUntil(lock, finished, forever);
    _source->waitUntil(lock, [this] { return _planner.idle(); }, 10);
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
    _source->waitUntil(lock, [this] { return !_planner.peers().connecting(); }, forever);
    return _planner.peers().unreachable();
}

bool Engine::recovers() {
    const Lock lock = enter();
    return _planner.recovers();
}

protocol::Recovery Engine::recovery() {
    const Lock lock = enter();
    return _planner.recovery();
}

std::string Engine::lossOf(DeviceId device) {
    const Lock lock = enter();
    return _planner.members()[device].whyAbsent;
}

std::vector<plan::Member> Engine::members() {
    const Lock lock = enter();
    std::vector<plan::Member> members;
    for (DeviceId id; id.value < _planner.members().size(); ++id.value)
        members.push_back(_planner.members()[id]);
    return members;
}

} // namespace jcl::engine
