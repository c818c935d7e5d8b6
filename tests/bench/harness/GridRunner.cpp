#include <tests/bench/harness/GridRunner.h>

#include <kernels/Embedded.h>

#include <cstdint>
#include <thread>

namespace jcl::benchmarks {

void BoundJob::sync() const {
    for (const AnyBuffer& buffer : results)
        buffer.sync();
}

GridRunner::GridRunner(const Context& context, Grid grid, const std::string& sample)
    : _verbose(context.verbose), _grid(std::move(grid)),
      _program(Program::fromSource(sampleSource(sample) + std::string(kernels::source("bench")))) {
    const Buffer<std::uint32_t> words(_grid.devices().size());
    _grid
        .submit(Job(_program.kernel("addOne")).range(words.size()).group(1).args(inOut(words, slice())).balance(even()))
        .get();
    // A worker warms up its next executor when one is taken, on the cores that are about to be measured.
    if (!context.quick && _grid.devices().front().worker() != "local")
        std::this_thread::sleep_for(std::chrono::milliseconds(400));
}

BoundJob GridRunner::bind(Workload& workload, const Placement& placement) const {
    BoundJob bound;
    bound.job = jobFor(_program, workload.launch(), placement, [&](const Array& array) {
        auto buffer = Buffer<std::byte>::borrow(array.bytes);
        if (array.use != Array::Use::In)
            bound.results.push_back(buffer);
        return buffer;
    });
    return bound;
}

double GridRunner::resident(const BoundJob& bound) const {
    Future future;
    const double seconds = cli::secondsOf([&] {
        future = _grid.submit(bound.job);
        future.wait();
    });
    const Report report = future.get();
    if (_verbose)
        trace(report);
    return seconds;
}

double GridRunner::fromHost(Workload& workload, const Placement& placement) const {
    double seconds = 0;
    { // The arrays are ours again only once every handle has gone.
        BoundJob bound;
        Future future;
        seconds = cli::secondsOf([&] {
            bound = bind(workload, placement);
            future = _grid.submit(bound.job);
            bound.sync();
        });
        const Report report = future.get();
        if (_verbose)
            trace(report);
    }
    workload.check();
    return seconds;
}

} // namespace jcl::benchmarks
