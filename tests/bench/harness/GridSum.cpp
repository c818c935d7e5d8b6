#include <tests/bench/harness/GridSum.h>

#include <jcl/system/Cores.h>
#include <tests/bench/workloads/Noise.h>

#include <algorithm>

namespace jcl::benchmarks {

std::size_t floatsFor(const Context& context, bool onGpu) {
    if (context.quick)
        return 1'000'000;
    return 62'500'000 * (onGpu ? 16 : std::min<std::size_t>(system::allowedCores().size(), 16));
}

GridSum::GridSum(const Context& context, Grid grid, std::size_t count, const Placement& placement)
    : _verbose(context.verbose), _grid(std::move(grid)), _exact(sumOfNoise(count)), _total(1) {
    const Program program = Program::fromSource(sampleSource("noise") + sampleSource("sum"));
    const Buffer<float> values(count);
    Job make = Job(program.kernel("makeNoise")).range(count).args(overwrite(values, slice())).balance(placement.policy);
    _addUp = Reduction(program, "addUp")
                 .range(count)
                 .args(in(values, slice()), reduce(_total, Operator::Sum))
                 .balance(placement.policy);
    if (!placement.devices.empty()) {
        make.on(placement.devices);
        _addUp.on(placement.devices);
    }
    _grid.submit(make).get();
    run();
}

double GridSum::sample() {
    constexpr int runs = 5;
    const double seconds = cli::secondsOf([&] {
        for (int i = 0; i < runs; ++i)
            run();
    });
    if (_verbose)
        trace(report());
    return seconds / runs;
}

void GridSum::run() {
    _last = _grid.submit(_addUp);
    _error = std::max(_error, expectSum(_total.read().front(), _exact, 1e-5));
}

} // namespace jcl::benchmarks
