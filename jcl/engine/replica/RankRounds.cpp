#include <jcl/engine/replica/RankRounds.h>

namespace jcl::engine {
namespace {

/// The most commands between two rounds, and the most repeats that a rank may have left to run.
constexpr std::uint64_t mostUnseen = 4096;

} // namespace

RankRounds::RankRounds(Engine& engine, transport::Ranks& ranks, const settings::Settings& settings)
    : _engine(engine),
      _replica(ranks, _engine._planner.members(), settings.choice("compare", {"all", "commands"}) == 0) {}

void RankRounds::entering(const protocol::LogEntry::Event& event) {
    if (!std::visit([this](const auto& one) { return _replica.hasher.note(one); }, event))
        return;
    ++_unseen;
    if (_engine._handles.empty() || _engine._handles.rbegin()->first <= _submitted)
        return;
    TaskHandle& taskHandle = *_engine._handles.rbegin()->second; // the command's own
    _submitted = taskHandle.task;
    _replica.submitted(taskHandle.task);
    if (taskHandle.callback)
        taskHandle.callback->work = _replica.hasher.watching(taskHandle.task, std::move(taskHandle.callback->work));
}

/// `wakeAt` is ignored, since every round advances the log's clock.
void RankRounds::filter(protocol::Output& output) {
    std::vector<protocol::Instruction> own;
    for (protocol::Instruction& instruction : output.instructions)
        _replica.admit(std::move(instruction), own);
    output.instructions.swap(own);
}

std::vector<protocol::Completion> RankRounds::pass(protocol::Location /*location*/,
                                                   std::vector<protocol::Completion> completions) {
    for (protocol::Completion& completion : completions)
        _replica.ended(std::move(completion));
    if (_replica.running() <= _fewRunning)
        _engine._progressed.notify_all();
    return {};
}

void RankRounds::finish(Lock& lock, const std::function<bool()>& ready) {
    _replica.ranks.note(0, "the end of the program", {}, false);
    waitUntil(lock, [&] { return ready() && _replica.openRepeats() == 0; }, Engine::forever);
}

void RankRounds::runRound(Lock& lock, double patience, bool halfway) {
    const transport::Unreplicated unreplicated;
    if (std::exchange(_inRound, true)) // another thread is running a round
        return _engine._progressed.wait(lock);
    _engine._dispatcher.dispatch(true);
    // A rank with nothing to run waits in the exchange. If a round brings no completion, all wait for time to pass.
    _fewRunning = halfway ? _replica.running() / 2 : 0;
    _engine._progressed.wait_for(lock, std::chrono::duration<double>(patience),
                                 [this] { return _replica.running() <= _fewRunning && !_stalled; });
    const std::string own = _replica.takeMessage();
    lock.unlock();
    const std::vector<std::string> messages = _replica.ranks.exchange("a wait for the devices", own);
    lock.lock();

    _replica.hasher.noteRound();
    Replica::Round round = _replica.merge(messages);
    for (const auto& [task, seconds] : round.submissions) {
        if (const auto found = _engine._handles.find(task); found != _engine._handles.end())
            found->second->submittedAt = seconds;
    }
    _inRound = false;
    _unseen = 0;
    _stalled = round.completions.empty() && _engine._planner.idle() && _engine._planner.hasUnplanned();
    _engine.record(protocol::InstructionsEnded{std::move(round.completions)});
}

/// A round costs every rank its core for a moment, so the longer a wait lasts, the rarer they become.
bool RankRounds::runRoundsUntil(Lock& lock, const std::function<bool()>& ready, double leastPatience, double limit) {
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

bool RankRounds::runRoundsUntil(const std::function<bool()>& ready, double limit) {
    std::unique_lock lock(_engine._mutex);
    const auto unlocked = [&] {
        if (_replica.openRepeats() > 0 && limit > 0)
            return false;
        lock.unlock();
        const bool done = ready();
        lock.lock();
        return done;
    };
    return runRoundsUntil(lock, unlocked, promptSeconds, limit);
}

/// Each command is planned before the next is given, so that all ranks know whether the next can be a repeat.
void RankRounds::keepUp(Lock& lock) {
    constexpr double patience = 0.05; // the devices have enough to do
    if (_engine._planner.hasUnplanned() || _unseen >= mostUnseen)
        runRoundsUntil(
            lock,
            [this] {
                return !_engine._planner.hasUnplanned() && _unseen < mostUnseen && _replica.openRepeats() < mostUnseen;
            },
            patience, Engine::forever);
}

bool RankRounds::repeat(const plan::PlanCache::Command& command) {
    if (_engine._tracer) // the rank that writes the trace would not hear of it
        return false;
    std::unique_lock lock(_engine._mutex);
    const auto plan = _engine._planner.planToRepeat(command);
    if (!plan)
        return false;
    std::visit([this](const auto& one) { _replica.hasher.note(one); }, command);
    ++_unseen;
    const auto* job = std::get_if<protocol::RunJob>(&command);
    std::vector<protocol::Instruction> own;
    _replica.admit(*plan, job != nullptr ? job->call.get() : nullptr, own);
    for (protocol::Instruction& instruction : own)
        _engine._dispatcher.add(std::move(instruction));
    if (!own.empty())
        _engine.dispatch(false);
    keepUp(lock);
    return true;
}

} // namespace jcl::engine
