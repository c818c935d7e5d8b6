#include <jcl/cli/Runner.h>

#include <utility>

namespace jcl::cli {

Runner::Runner(Grid grid, const JobFile& file, Policy policy)
    : _grid(std::move(grid)), _file(file), _policy(std::move(policy)) {}

Runner::~Runner() {
    for (const Running& running : _running)
        running.future.cancel();
}

void Runner::run() {
    constexpr std::size_t mostRunning = 256; // keeps memory flat however large "repeat" is
    std::vector<JobFile::Step> steps = _file.steps();
    for (JobFile::Step& step : steps)
        step.job.balance(_policy);

    ProgressBar bar;
    for (std::size_t round = 0; round < _file.repeat(); ++round) {
        for (const JobFile::Step& step : steps) {
            if (_running.size() == mostRunning)
                finishOldest(bar);
            _running.push_back({step.node->attempt([&] { return _grid.submit(step.job); }), step.node});
        }
    }
    while (!_running.empty())
        finishOldest(bar);
    for (const NamedBuffer* output : _file.outputs())
        output->buffer.sync();
}

void Runner::finishOldest(ProgressBar& bar) {
    const Running& oldest = _running.front();
    const double all = static_cast<double>(_file.repeat()) * static_cast<double>(_file.steps().size());
    do
        bar.show((static_cast<double>(_finished) + oldest.future.progress()) / all);
    while (!oldest.future.wait(ProgressBar::interval));
    oldest.step->attempt([&] { oldest.future.get(); });
    _running.pop_front();
    ++_finished;
}

} // namespace jcl::cli
