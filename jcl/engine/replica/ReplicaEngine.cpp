#include <jcl/engine/replica/ReplicaEngine.h>

namespace jcl::engine {
namespace {

/// After so many commands the ranks meet, and a rank may have so many shortcuts to run.
constexpr std::uint64_t mostUnseen = 4096;

} // namespace

ReplicaEngine::ReplicaEngine(const settings::Settings& settings, transport::Ranks& ranks, bool expectsWorkers)
    : Engine(settings, false, expectsWorkers, false),
      _replica(ranks, _planner.members(), settings.choice("compare", {"all", "commands"}) == 0) {}

/// Another rank may be waiting for this one's part of what no task waits for.
ReplicaEngine::~ReplicaEngine() {
    close([this] { return _handles.empty() && _planner.idle(); });
}

void ReplicaEngine::entering(const protocol::LogEntry::Event& event) {
    if (!std::visit([this](const auto& one) { return _replica.hasher.note(one); }, event))
        return;
    ++_unseen;
    if (_handles.empty() || _handles.rbegin()->first <= _submitted)
        return;
    TaskHandle& taskHandle = *_handles.rbegin()->second; // the command's own
    _submitted = taskHandle.task;
    _replica.submitted(taskHandle.task);
    if (taskHandle.callback)
        taskHandle.callback->work = _replica.hasher.watching(taskHandle.task, std::move(taskHandle.callback->work));
}

/// It needs no alarm, since every round tells the time.
void ReplicaEngine::admit(plan::Output& output) {
    std::vector<protocol::Instruction> own;
    for (protocol::Instruction& instruction : output.instructions)
        _replica.admit(std::move(instruction), own);
    output.instructions.swap(own);
}

void ReplicaEngine::dispatch(bool urgent) {
    for (Engine::dispatch(urgent); !_taken.empty(); Engine::dispatch(urgent)) {
        for (protocol::Completion& completion : std::exchange(_taken, {})) {
            _dispatcher.ended(protocol::hostDevice, completion.id);
            _replica.ended(std::move(completion));
        }
    }
}

void ReplicaEngine::hear(protocol::DeviceId /*device*/, std::vector<protocol::Completion> completions) {
    for (protocol::Completion& completion : completions)
        _replica.ended(std::move(completion));
    dispatch(false);
    if (_replica.running() <= _fewRunning)
        _progressed.notify_all();
}

void ReplicaEngine::await(TaskHandle& taskHandle) {
    runRoundsUntil([&] { return taskHandle.reached(TaskHandle::Stage::Ended); });
}

void ReplicaEngine::awaitLast(Lock& lock, const std::function<bool()>& ready) {
    _replica.ranks.note(0, "the end of the program", {}, false);
    waitUntil(lock, [&] { return ready() && _replica.openShortcuts() == 0; }, forever);
}

void ReplicaEngine::runRound(Lock& lock, double patience, bool halfway) {
    const transport::Unreplicated aside;
    if (std::exchange(_inRound, true)) // another thread is at it
        return _progressed.wait(lock);
    _dispatcher.dispatch(true);
    // With nothing to run, it waits in the round. If that ends with no news, all are waiting for a time to come.
    _fewRunning = halfway ? _replica.running() / 2 : 0;
    _progressed.wait_for(lock, std::chrono::duration<double>(patience),
                         [this] { return _replica.running() <= _fewRunning && !_stalled; });
    const std::string own = _replica.takeNews();
    lock.unlock();
    const std::vector<std::string> news = _replica.ranks.exchange("a wait for the devices", own);
    lock.lock();

    _replica.hasher.noteRound();
    Replica::Round round = _replica.pool(news);
    for (const auto& [task, seconds] : round.submissions) {
        if (const auto found = _handles.find(task); found != _handles.end())
            found->second->submittedAt = seconds;
    }
    _inRound = false;
    _unseen = 0;
    _stalled = round.completions.empty() && _planner.idle() && _planner.hasUnplanned();
    record(protocol::InstructionsEnded{std::move(round.completions)});
}

/// A round costs every rank its core for a moment, so the longer a wait lasts, the rarer they become.
bool ReplicaEngine::runRoundsUntil(Lock& lock, const std::function<bool()>& ready, double leastPatience, double limit) {
    constexpr double mostPatience = 0.1;
    for (std::optional<double> began; !ready(); began = began.value_or(_replica.seconds())) {
        const double waited = _replica.seconds() - began.value_or(_replica.seconds());
        if (began && waited >= limit)
            return false;
        const double patience = std::min(std::clamp(waited / 4, leastPatience, mostPatience), limit - waited);
        runRound(lock, std::max(patience, 0.0), leastPatience > promptSeconds);
    }
    return true;
}

bool ReplicaEngine::runRoundsUntil(const std::function<bool()>& ready, double limit) {
    std::unique_lock lock(_mutex);
    const auto unlocked = [&] {
        if (_replica.openShortcuts() > 0 && limit > 0)
            return false;
        lock.unlock();
        const bool done = ready();
        lock.lock();
        return done;
    };
    return runRoundsUntil(lock, unlocked, promptSeconds, limit);
}

/// A command is planned before the next is given, so that all ranks know whether that can be a shortcut.
void ReplicaEngine::keepUp(Lock& lock) {
    constexpr double patience = 0.05; // the devices have enough to do
    if (_planner.hasUnplanned() || _unseen >= mostUnseen)
        runRoundsUntil(
            lock,
            [this] {
                return !_planner.hasUnplanned() && _unseen < mostUnseen && _replica.openShortcuts() < mostUnseen;
            },
            patience, forever);
}

bool ReplicaEngine::takeShortcut(const Command& command) {
    if (_tracer) // the rank that writes the trace would not hear of it
        return false;
    std::unique_lock lock(_mutex);
    plan::Shortcut shortcut = _planner.shortcut(_replica.ranks.place().rank, _replica.nextShortcut());
    if (_planner.hasUnplanned() || !std::visit([&](const auto& one) { return shortcut.take(one); }, command))
        return false;
    std::visit([this](const auto& one) { _replica.hasher.note(one); }, command);
    ++_unseen;
    std::vector<protocol::Instruction> own;
    _replica.admit(std::move(shortcut.steps), own);
    for (protocol::Instruction& instruction : own)
        _dispatcher.add(std::move(instruction));
    if (!own.empty())
        dispatch(false);
    keepUp(lock);
    return true;
}

} // namespace jcl::engine
