#include <jcl/cli/Runner.h>

#include <algorithm>
#include <chrono>
#include <utility>

namespace jcl::cli {

Runner::Runner(Grid grid, JobFile& file, Progress& progress, Setup setup)
    : _grid(std::move(grid)), _file(file), _progress(progress), _setup(setup) {
    if (_file.until())
        _outcome.until = Until::Result();
}

Runner::~Runner() {
    for (const Running& running : _running)
        running.future.cancel();
}

Outcome Runner::run() {
    const auto began = std::chrono::steady_clock::now();
    if (_setup.checkpoints && _setup.checkpoints->resumed()) {
        const RunState& resumed = *_setup.checkpoints->resumed();
        _outcome.resumedAfter = _outcome.rounds = resumed.rounds;
        _outcome.periodicSaves = resumed.periodicSaves;
        _outcome.until = resumed.until;
        _position = _file.setup().size() + (resumed.rounds * _file.steps().size());
        if (resumed.isFinished) {
            _progress.say("this run has finished already; leave out --resume to run it again");
            _outcome.report = _grid.report();
            return _outcome;
        }
    }
    _progress.enter("building");
    _file.dryRun([&](const Step& step) { step.validate(_grid); });
    _progress.run({"rounds", _file.repeat(), _file.until().has_value()}, _outcome.rounds);
    runRounds();
    start(_file.finish(), {});
    awaitAllBut(0);
    _progress.enter("saving");
    _file.outputs().sync();
    _outcome.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
    _outcome.saved = _file.outputs().saveAll(_outcome.rounds, beforeCommit());
    if (_setup.checkpoints) {
        RunState finished = state();
        finished.isFinished = true;
        _setup.checkpoints->saved(_outcome.saved);
        _setup.checkpoints->take(finished, true);
    }
    _outcome.report = _grid.report();
    return _outcome;
}

void Runner::runRounds() {
    _runningSince = std::chrono::steady_clock::now();
    if (_setup.checkpoints)
        _setup.trap->postpone(true);
    const std::shared_ptr<void> ending(nullptr, [this](void*) {
        if (_setup.checkpoints)
            _setup.trap->postpone(false);
    });
    if (!_outcome.resumedAfter)
        start(_file.setup(), {});
    if (_setup.checkpoints && _setup.checkpoints->isNeededAtOnce()) {
        awaitAllBut(0);
        _setup.checkpoints->take(state(), true);
    }
    while (!haveRoundsEnded()) {
        const std::size_t round = _outcome.rounds++;
        start(_file.steps(), round);
        testUntil(round); // before saving, so that a NaN does not overwrite a good file
        const bool finalSaveIsNext = haveRoundsEnded() && _file.finish().empty();
        if (!finalSaveIsNext && _file.outputs().areDueAfter(_outcome.rounds))
            savePeriodically();
        if (_setup.checkpoints)
            checkpointIfDue();
    }
}

bool Runner::haveRoundsEnded() const {
    return _outcome.rounds == _file.repeat() || (_outcome.until && _outcome.until->met);
}

BeforeCommit Runner::beforeCommit() const {
    return _setup.checkpoints ? _setup.checkpoints->watchSaves() : BeforeCommit();
}

RunState Runner::state() const {
    return {_outcome.rounds, _outcome.periodicSaves, _outcome.until};
}

/// A signal waits for all that is queued, and Slurm does not wait long. So only a few seconds of work are.
void Runner::limitQueue() {
    constexpr double queuedSeconds = 2;
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - _runningSince;
    const auto most =
        static_cast<std::size_t>(queuedSeconds * static_cast<double>(_stepsEnded) / std::max(elapsed.count(), 0.1));
    const auto inLastRound =
        static_cast<std::size_t>(std::find_if(_running.rbegin(), _running.rend(),
                                              [this](const Running& one) { return one.round != _outcome.rounds - 1; }) -
                                 _running.rbegin());
    if (haveRoundsEnded())
        awaitAllBut(0);
    else if (_running.size() > std::max(most, inLastRound))
        awaitAllBut(std::max(most / 4 * 3, inLastRound));
}

void Runner::checkpointIfDue() {
    limitQueue();
    if (!_setup.trap->hasSignal() && (haveRoundsEnded() || !_setup.checkpoints->isDue()))
        return;
    awaitAllBut(0);
    const bool stops = _setup.trap->hasSignal();
    _setup.checkpoints->take(state(), stops);
    if (stops) {
        _setup.trap->postpone(false);
        _setup.trap->check();
    }
}

void Runner::start(const JobFile::Steps& steps, Round round) {
    constexpr std::size_t mostRunning = 512; // keeps memory flat however large "repeat" is
    constexpr std::size_t checkedRuns = 2;   // the second sees the first's results, and swapped buffers
    const std::size_t ordinal = round.value_or(0) + 1;
    for (const JobFile::Entry& entry : steps) {
        const std::size_t position = _position++;
        if (ordinal % entry.every != 0)
            continue;
        const bool check = _setup.checks && ordinal / entry.every <= checkedRuns;
        if (check)
            awaitAllBut(0);
        else if (_running.size() == mostRunning)
            awaitAllBut(mostRunning / 2); // so that steps go out in batches
        _file.during(round, [&] {
            Step& step = *entry.step;
            step.prepare();
            if (check && step.check(_grid))
                ++_outcome.checks;
            if (std::optional<Future> future = step.start(_grid))
                _running.push_back({std::move(*future), &step.node(), round, position});
        });
    }
}

void Runner::testUntil(std::size_t round) {
    if (const auto& until = _file.until(); until && until->isDueAfter(round + 1)) {
        awaitAllBut(0); // if a step failed, report that rather than its effect on the condition
        _file.during(round, [&] { _outcome.until = until->test(); });
    }
}

void Runner::savePeriodically() {
    awaitAllBut(0); // so that nothing is saved after a failure, and the bytes counted are the save's
    const Report before = _grid.report();
    const std::vector<std::string> paths = _file.outputs().saveDue(_outcome.rounds, beforeCommit());
    _outcome.periodicSaves += paths.size();
    if (_setup.checkpoints)
        _setup.checkpoints->saved(paths);
    const Report after = _grid.report();
    for (std::size_t i = 0; i < before.devices().size(); ++i)
        _outcome.periodicBytes[i] += after.devices()[i].bytesToClient() - before.devices()[i].bytesToClient();
}

void Runner::awaitAllBut(std::size_t count) {
    const double all = static_cast<double>(_file.repeat()) * static_cast<double>(_file.steps().size()) +
                       static_cast<double>(_file.setup().size() + _file.finish().size());
    for (; _running.size() > count; _running.pop_front()) {
        const Running& oldest = _running.front();
        const auto position = static_cast<double>(oldest.position);
        _progress.reach(oldest.round.value_or(0), position / all);
        while (!oldest.future.wait(Progress::interval)) {
            _progress.reach(0, (position + oldest.future.progress()) / all);
            if (_setup.checkpoints && _setup.trap->hasSignal() && !std::exchange(_hasToldOfSignal, true))
                _progress.say(
                    "stopping at a checkpoint, once the queued rounds have run; another Ctrl-C stops at once");
        }
        _file.during(oldest.round, [&] { oldest.step->attempt([&] { oldest.future.get(); }); });
        ++_stepsEnded;
    }
    if (_running.empty() && _position >= _file.setup().size() + (_outcome.rounds * _file.steps().size()))
        _progress.reach(_outcome.rounds, 0);
}

} // namespace jcl::cli
