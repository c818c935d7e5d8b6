#include <jcl/cli/Runner.h>

#include <chrono>
#include <utility>

namespace jcl::cli {

Runner::Runner(Grid grid, JobFile& file, bool check) : _grid(std::move(grid)), _file(file), _check(check) {
    if (_file.until())
        _outcome.until = Until::Result();
}

Runner::~Runner() {
    for (const Running& running : _running)
        running.future.cancel();
}

Outcome Runner::run() {
    const auto began = std::chrono::steady_clock::now();
    _file.dryRun([&](const Step& step) { step.validate(_grid); });
    start(_file.setup(), {});
    for (bool ended = false; !ended;) {
        const std::size_t round = _outcome.rounds++;
        start(_file.steps(), round);
        ended = endsAfter(round); // before saving, so that a NaN does not overwrite a good file
        const bool finalSaveIsNext = ended && _file.finish().empty();
        if (!finalSaveIsNext && _file.outputs().areDueAfter(_outcome.rounds))
            savePeriodically();
    }
    start(_file.finish(), {});
    awaitAllBut(0);
    _file.outputs().sync();
    _outcome.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
    _outcome.saved = _file.outputs().saveAll(_outcome.rounds);
    _outcome.report = _grid.report();
    _outcome.periodicBytes.resize(_outcome.report.devices().size());
    return _outcome;
}

void Runner::start(const JobFile::Steps& steps, Round round) {
    constexpr std::size_t mostRunning = 512; // keeps memory flat however large "repeat" is
    constexpr std::size_t checkedRuns = 2;   // the second sees the first's results, and swapped buffers
    const std::size_t ordinal = round.value_or(0) + 1;
    for (const JobFile::Entry& entry : steps) {
        const std::size_t position = _position++;
        if (ordinal % entry.every != 0)
            continue;
        const bool check = _check && ordinal / entry.every <= checkedRuns;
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

bool Runner::endsAfter(std::size_t round) {
    if (const auto& until = _file.until(); until && until->isDueAfter(round + 1)) {
        awaitAllBut(0); // if a step failed, report that rather than its effect on the condition
        _file.during(round, [&] { _outcome.until = until->test(); });
    }
    return round + 1 == _file.repeat() || (_outcome.until && _outcome.until->met);
}

void Runner::savePeriodically() {
    awaitAllBut(0); // so that nothing is saved after a failure, and the bytes counted are the save's
    const Report before = _grid.report();
    _outcome.periodicSaves += _file.outputs().saveDue(_outcome.rounds);
    const Report after = _grid.report();
    _outcome.periodicBytes.resize(before.devices().size());
    for (std::size_t i = 0; i < _outcome.periodicBytes.size(); ++i)
        _outcome.periodicBytes[i] += after.devices()[i].bytesToClient() - before.devices()[i].bytesToClient();
}

void Runner::awaitAllBut(std::size_t count) {
    const double all = static_cast<double>(_file.repeat()) * static_cast<double>(_file.steps().size()) +
                       static_cast<double>(_file.setup().size() + _file.finish().size());
    for (; _running.size() > count; _running.pop_front()) {
        const Running& oldest = _running.front();
        _bar.show(static_cast<double>(oldest.position) / all);
        while (!oldest.future.wait(ProgressBar::interval))
            _bar.show((static_cast<double>(oldest.position) + oldest.future.progress()) / all);
        _file.during(oldest.round, [&] { oldest.step->attempt([&] { oldest.future.get(); }); });
    }
}

} // namespace jcl::cli
