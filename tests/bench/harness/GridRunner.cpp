#include <tests/bench/harness/GridRunner.h>

#include <kernels/Embedded.h>

#include <fmt/core.h>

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
    trace(future.get());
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
        trace(future.get());
    }
    workload.check();
    return seconds;
}

void GridRunner::trace(const Report& report) const {
    if (!_verbose)
        return;
    std::string line = fmt::format("    |   job {:.1f} ms", report.seconds() * 1e3);
    for (std::size_t i = 0; i < report.devices().size(); ++i) {
        const DeviceReport& part = report.devices()[i];
        if (part.items() > 0)
            line +=
                fmt::format("; #{}: {} items, {} chunks, busy {:.1f} ms, in {:.1f} MB, out {:.1f} MB", i, part.items(),
                            part.chunks(), part.busySeconds() * 1e3, part.bytesIn() * 1e-6, part.bytesOut() * 1e-6);
    }
    fmt::print("{}\n", line);
}

} // namespace jcl::benchmarks
