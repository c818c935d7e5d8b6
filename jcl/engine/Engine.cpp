#include <jcl/engine/Engine.h>

#include <jcl/engine/Historian.h>
#include <jcl/engine/Keeper.h>
#include <jcl/engine/Tracer.h>
#include <jcl/engine/replica/Replica.h>
#include <jcl/plan/Suitability.h>

#include <utility>

#include <fmt/core.h>

namespace jcl::engine {

using namespace protocol; // NOLINT(google-build-using-namespace): all here is about the log

Engine::Engine(const settings::Settings& settings, bool recovers, bool expectsWorkers)
    : _store(std::make_shared<Store>(settings.size("checkpoint-memory"), settings.cacheFolder())),
      _planner({recovers && !transport::Ranks::areWanted(), settings.patienceSeconds(),
                [store = _store](std::uint64_t size) { return store->take(size); }, expectsWorkers}),
      _replica(transport::Ranks::areWanted()
                   ? std::make_unique<Replica>(*transport::Ranks::ofProcess(), _planner.members(),
                                               settings.choice("compare", {"all", "commands"}) == 0)
                   : nullptr),
      _tracer(settings.text("trace").empty() ? nullptr : std::make_unique<Tracer>(settings.text("trace"), _planner)),
      _host(_store, listenerFor(hostDevice)), _explains(settings.isOn("explain")),
      _historian(!settings.isOn("history") || _replica
                     ? nullptr
                     : std::make_unique<Historian>(settings.cacheFolder(),
                                                   [this] {
                                                       const std::lock_guard lock(_mutex);
                                                       return _planner.takeLearnt();
                                                   })),
      _alarmClock([this] { soundAlarms(); }) {}

void Engine::employ(std::unique_ptr<Keeper> keeper) {
    const std::lock_guard lock(_mutex);
    _keeper = std::move(keeper);
}

void Engine::join(const Connections& connections, const Joining& joining) {
    std::unique_lock order(_order, std::defer_lock);
    std::unique_lock lock(_mutex);
    if (_planner.awaitsWorker()) { // tasks that began while there was nothing to lose are in no journal
        lock.unlock();
        order.lock();
        lock.lock();
        _dispatcher.dispatch(true);
        _progressed.wait(lock, [this] { return _receipts.empty(); });
    }
    _ground = connections.ground;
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

void Engine::waitUntil(std::unique_lock<std::mutex>& lock, const std::function<bool()>& ready, double limit) {
    if (_replica)
        conferUntil(lock, ready, promptSeconds, limit);
    else if (!ready())
        _progressed.wait_for(lock, std::chrono::duration<double>(limit), ready);
}

bool Engine::await(Receipt& receipt, double limit) {
    const auto ended = [&] { return receipt.reached(Receipt::Stage::Ended); };
    if (_replica)
        return conferUntil(ended, limit);
    hurry();
    return receipt.await(Receipt::Stage::Ended, std::chrono::duration<double>(limit));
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
                record(PeersParted{device, peer});
            },
            [this, device](const Load& load) {
                const std::lock_guard lock(_mutex);
                record(MemberLoaded{device, load});
            }};
}

Engine::~Engine() {
    {
        std::unique_lock lock(_mutex);
        _dispatcher.dispatch(true);
        // Another rank may be waiting for this one's part of what no task waits for.
        waitUntil(lock, [this] { return _receipts.empty() && (!_replica || _planner.idle()); });
        _closed = true;
        _progressed.notify_all();
        _alarmSet.notify_one();
    }
    if (_keeper)
        _keeper->stop();
    _host.close();
    for (const std::shared_ptr<Link>& link : _links)
        link->close();
}

double Engine::seconds() const {
    if (_replica)
        return _replica->seconds();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - _opened).count();
}

void Engine::record(LogEntry::Event event, bool urgent) {
    if (_closed)
        return;
    const double now = seconds();
    if (_replica && std::visit([this](const auto& one) { return _replica->witness.note(one); }, event))
        ++_unseen;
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
    Receipt& receipt = *_receipts.at(std::get<HostTurn>(turn.operation).task);
    if (!_planner.doomed(turn.id) && receipt.turn == InstructionId()) {
        receipt.turn = turn.id;
        auto errand = std::exchange(receipt.errand, std::nullopt);
        if (errand && _replica)
            errand->work = _replica->witness.watching(receipt.task, std::move(errand->work));
        if (!errand)
            return receipt.reach(Receipt::Stage::Turn);
        if (!errand->brief)
            return _host.take(turn.id, std::move(errand->work));
        errand->work();
    }
    _taken.push_back({turn.id});
}

void Engine::explain(const plan::Outcome& outcome) const {
    const plan::Placement& placement = outcome.placement;
    if (!placement.call || outcome.failure || !outcome.shares.empty())
        return;
    fmt::print(stderr, "jcl: {}\n  it ran for {:.3f} ms\n",
               placement.explain([this](DeviceId device) { return _planner.members()[device].info.label(); }),
               1e3 * outcome.tallies.at(placement.device.value).busySeconds);
}

/// A replica takes its turns at once. Whether their bytes were sound shows in the outcome.
void Engine::dispatch(bool urgent) {
    for (bool again = true; again;) {
        for (Instruction& own : _dispatcher.dispatch(urgent)) {
            const InstructionId id = own.id;
            if (!std::holds_alternative<HostTurn>(own.operation)) {
                if (_host.run(std::move(own)))
                    _taken.push_back({id});
            } else if (_replica) {
                beginTurn(own);
            } else {
                _turns.push_back(std::move(own));
            }
        }
        again = _replica && !_taken.empty();
        for (Completion& completion : again ? std::exchange(_taken, {}) : std::vector<Completion>()) {
            _dispatcher.ended(hostDevice, completion.id);
            _replica->ended(std::move(completion));
        }
    }
}

void Engine::carryOut(double now, bool urgent) {
    plan::Output& output = _planner.output();
    for (auto next = output.instructions.begin(); _tracer && next != output.instructions.end(); ++next)
        _tracer->issued(*next);
    if (_replica) {
        std::vector<Instruction> own;
        for (Instruction& instruction : output.instructions)
            _replica->admit(std::move(instruction), own);
        output.instructions.swap(own);
        output.wakeAt.reset(); // every round tells the time
    }
    for (Instruction& instruction : output.instructions)
        _dispatcher.add(std::move(instruction));
    for (const auto& [device, id] : output.abandoned)
        _dispatcher.abandon(device, id);
    dispatch(urgent);
    for (const MemberLost& dismissed : std::exchange(output.dismissed, {}))
        _dispatcher.link(dismissed.device)->dismiss(dismissed.reason);
    std::erase_if(_turns, [this](const Instruction& turn) {
        if (!_planner.settled(turn.id))
            return false;
        beginTurn(turn);
        return true;
    });
    for (plan::Outcome& outcome : output.outcomes) {
        if (_explains)
            explain(outcome);
        const auto receipt = std::move(_receipts.extract(outcome.task).mapped());
        receipt->outcome = std::move(outcome);
        receipt->seconds = now - receipt->submittedAt;
        receipt->recovery = _planner.recovery().since(receipt->recovery);
        receipt->errand.reset();
        receipt->reach(Receipt::Stage::Ended);
    }
    if (output.wakeAt && (!_alarm || *output.wakeAt < *_alarm)) {
        _alarm = output.wakeAt;
        _alarmSet.notify_one();
    }
    output.instructions.clear();
    output.abandoned.clear();
    output.outcomes.clear();
    output.wakeAt.reset();
}

void Engine::ended(DeviceId device, std::vector<Completion> completions) {
    if (_closed)
        return;
    for (const Completion& completion : completions)
        _dispatcher.ended(device, completion.id);
    if (_replica) {
        for (Completion& completion : completions)
            _replica->ended(std::move(completion));
        dispatch(false);
        if (_replica->running() <= _fewRunning)
            _progressed.notify_all();
        return;
    }
    if (const auto fatal = std::ranges::find(completions, true, &Completion::fatal); fatal != completions.end()) {
        lose(device, fatal->error, true);
        _dispatcher.link(device)->dismiss(fatal->error);
    }
    record(InstructionsEnded{std::move(completions)});
}

void Engine::lose(DeviceId device, const std::string& reason, bool crashed) {
    if (_planner.members()[device].gone)
        return;
    _dispatcher.advanceEpoch();
    record(MemberLost{device, reason, crashed}, true);
    if (_keeper)
        _keeper->lost(device);
}

void Engine::soundAlarms() {
    std::unique_lock lock(_mutex);
    while (!_closed) {
        if (!_alarm) {
            _alarmSet.wait(lock);
        } else if (const double left = *_alarm - seconds(); left > 0) {
            _alarmSet.wait_for(lock, std::chrono::duration<double>(left));
        } else {
            _alarm.reset();
            record(Tick());
        }
    }
}

void Engine::load(const std::shared_ptr<const ProgramSource>& source, const std::vector<DeviceId>& devices) {
    if (_historian && !_planner.remembers(source->id))
        record(Recalled{_historian->recall(source->id)});
    record(LoadProgram{source, devices});
}

void Engine::awaitBuild(std::unique_lock<std::mutex>& lock) {
    if (_replica)
        confer(lock, 10 * promptSeconds);
    else
        _progressed.wait(lock);
}

/// Returns false if there is no hope of any.
bool Engine::findStandIns(std::vector<DeviceId>& devices, std::unique_lock<std::mutex>& lock) {
    if (const std::vector<DeviceId> present = _planner.members().present(); !present.empty()) {
        devices.insert(devices.end(), present.begin(), present.end());
        return true;
    }
    const std::chrono::duration<double> left(_planner.patientUntil() - seconds());
    _progressed.wait_for(lock, left);
    return left.count() > 0;
}

Engine::Builds Engine::build(const std::shared_ptr<const ProgramSource>& source, const std::string& kernel,
                             std::vector<DeviceId>& devices) {
    std::unique_lock lock(_mutex);
    for (;;) {
        const plan::ProgramBuilds* builds = _planner.programs().find(source->id);
        bool open = false;
        bool unasked = false;
        for (const DeviceId device : devices) {
            const bool asked = builds != nullptr && builds->contains(device);
            if (const auto* signature = asked ? plan::findKernel(builds->at(device), kernel) : nullptr)
                return {*signature, {}};
            if (_planner.members()[device].lost.empty()) {
                unasked = unasked || !asked;
                open = open || !asked || !builds->at(device).ended;
            }
        }
        if (!open) {
            Builds none{nullptr, builds != nullptr ? *builds : plan::ProgramBuilds()};
            const auto lost = [this](DeviceId device) { return !_planner.members()[device].lost.empty(); };
            if (_planner.recovers() && std::ranges::all_of(devices, lost) && findStandIns(devices, lock))
                continue;
            return none;
        }
        if (unasked)
            load(source, devices);
        else
            awaitBuild(lock);
    }
}

plan::ProgramBuilds Engine::buildOnAll(const std::shared_ptr<const ProgramSource>& source,
                                       const std::vector<DeviceId>& devices) {
    std::unique_lock lock(_mutex);
    for (;; awaitBuild(lock)) {
        if (const plan::ProgramBuilds* builds = _planner.programs().find(source->id);
            builds == nullptr ||
            !std::ranges::all_of(devices, [&](DeviceId device) { return builds->contains(device); }))
            load(source, devices);
        const plan::ProgramBuilds& builds = *_planner.programs().find(source->id);
        if (std::ranges::all_of(devices, [&](DeviceId device) {
                return builds.at(device).ended || !_planner.members()[device].lost.empty();
            }))
            return builds;
    }
}

plan::ProgramBuilds Engine::buildOnPresent(const std::shared_ptr<const ProgramSource>& source) {
    for (plan::ProgramBuilds builds;;) {
        std::vector<DeviceId> devices;
        std::unique_lock lock(_mutex);
        std::erase_if(builds, [this](const auto& build) {
            return !build.second.ended || !_planner.members()[build.first].lost.empty();
        });
        if (!builds.empty() || !findStandIns(devices, lock))
            return builds;
        lock.unlock();
        builds = buildOnAll(source, devices);
    }
}

BufferId Engine::addBuffer(std::shared_ptr<std::byte> memory, std::uint64_t size, std::string filling) {
    const std::lock_guard lock(_mutex);
    ++_lastBuffer.value;
    record(AddBuffer{_lastBuffer, std::move(memory), size, std::move(filling)});
    return _lastBuffer;
}

void Engine::dropBuffer(BufferId buffer) {
    std::unique_lock lock(_mutex);
    record(DropBuffer{buffer});
    keepUp(lock);
}

std::shared_ptr<Receipt> Engine::newReceipt() {
    auto receipt = std::make_shared<Receipt>();
    receipt->task = {++_lastTask.value};
    receipt->submittedAt = seconds();
    receipt->recovery = _planner.recovery();
    _receipts.emplace_hint(_receipts.end(), receipt->task, receipt);
    if (_replica)
        _replica->submitted(receipt->task);
    return receipt;
}

plan::FailurePointer Engine::touch(BufferId buffer, Interval bytes, TouchBuffer::Kind kind,
                                   const std::function<void()>& turn) {
    std::exception_ptr thrown;
    const auto guarded = [&] {
        try {
            turn();
        } catch (...) {
            thrown = std::current_exception();
        }
    };
    const auto receipt = _replica ? touchLater(buffer, bytes, kind, guarded) : touchHere(buffer, bytes, kind, guarded);
    if (!receipt->reached(Receipt::Stage::Ended))
        await(*receipt);
    if (thrown)
        std::rethrow_exception(thrown);
    return receipt->outcome.failure;
}

std::shared_ptr<Receipt> Engine::touchHere(BufferId buffer, Interval bytes, TouchBuffer::Kind kind,
                                           const std::function<void()>& turn) {
    auto order = keepTogether();
    std::unique_lock lock(_mutex);
    auto receipt = newReceipt();
    record(TouchBuffer{receipt->task, buffer, bytes, kind}, true);
    lock.unlock();
    order.unlock();
    receipt->await(Receipt::Stage::Turn);
    if (!receipt->reached(Receipt::Stage::Ended)) {
        turn();
        lock.lock();
        ended(hostDevice, {{receipt->turn}});
    }
    return receipt;
}

void Engine::awaitRoom(std::unique_lock<std::mutex>& lock) {
    constexpr std::size_t mostUnfinished = 4096;
    waitUntil(lock, [this] { return _receipts.size() < mostUnfinished; });
}

std::shared_ptr<Receipt> Engine::touchLater(BufferId buffer, Interval bytes, TouchBuffer::Kind kind,
                                            std::function<void()> turn) {
    const auto order = keepTogether();
    std::unique_lock lock(_mutex);
    awaitRoom(lock);
    auto receipt = newReceipt();
    receipt->errand = {std::move(turn), bytes.size() <= HostLink::briefBytes};
    record(TouchBuffer{receipt->task, buffer, bytes, kind});
    keepUp(lock);
    return receipt;
}

std::shared_ptr<Receipt> Engine::run(Command command) {
    const auto order = keepTogether();
    std::unique_lock lock(_mutex);
    awaitRoom(lock);
    auto receipt = newReceipt();
    std::visit(
        [&](auto& one) {
            one.task = receipt->task;
            record(std::move(one));
        },
        command);
    keepUp(lock);
    return receipt;
}

void Engine::cancel(const Receipt& receipt) {
    const std::lock_guard lock(_mutex);
    record(CancelJob{receipt.task}, true);
}

double Engine::progress(const Receipt& receipt) {
    std::unique_lock lock(_mutex);
    if (_replica)
        confer(lock, 0);
    return receipt.reached(Receipt::Stage::Ended) ? receipt.outcome.progress : _planner.progress(receipt.task);
}

void Engine::drain() {
    std::unique_lock lock(_mutex);
    _dispatcher.dispatch(true);
    if (_replica)
        _replica->ranks.note(0, "the end of the program", {}, false);
    waitUntil(lock, [this, last = _lastTask] {
        return (_receipts.empty() || _receipts.begin()->first > last) && (!_replica || _replica->openShortcuts() == 0);
    });
    waitUntil(lock, [this] { return _planner.idle(); }, 10);
}

void Engine::hurry() {
    const std::lock_guard lock(_mutex);
    _dispatcher.dispatch(true);
}

void Engine::saveHistory() {
    if (_historian)
        _historian->save();
}

std::vector<DeviceId> Engine::present() {
    const std::lock_guard lock(_mutex);
    return _planner.members().present();
}

std::vector<std::pair<DeviceId, DeviceId>> Engine::strangers() {
    std::unique_lock lock(_mutex);
    waitUntil(lock, [this] { return !_planner.peers().meeting(); });
    return _planner.peers().apart();
}

bool Engine::recovers() {
    const std::lock_guard lock(_mutex);
    return _planner.recovers();
}

plan::Recovery Engine::recovery() {
    const std::lock_guard lock(_mutex);
    return _planner.recovery();
}

std::string Engine::lossOf(DeviceId device) {
    const std::lock_guard lock(_mutex);
    return _planner.members()[device].lost;
}

std::vector<plan::Member> Engine::members() {
    const std::lock_guard lock(_mutex);
    std::vector<plan::Member> members;
    for (DeviceId id; id.value < _planner.members().size(); ++id.value)
        members.push_back(_planner.members()[id]);
    return members;
}

} // namespace jcl::engine
