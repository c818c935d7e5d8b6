#pragma once

#include <jcl/jcl.h>
#include <tests/bench/harness/Benchmark.h>
#include <tests/bench/harness/Jobs.h>

namespace jcl::benchmarks {

/// The floats to sum on this machine: a billion with a GPU or 16 cores.
std::size_t floatsFor(const Context& context, bool onGpu);

/// A reduction that sums floats which the devices have made, and hold.
class GridSum {
public:
    /// Makes the floats, and sums them once.
    GridSum(const Context& context, Grid grid, std::size_t count, const Placement& placement = {});

    /// The seconds from `submit` until the sum is read: the mean of five. Checks each sum.
    double sample();

    /// The largest relative error so far.
    [[nodiscard]] double error() const { return _error; }

    /// The report of the last sum.
    [[nodiscard]] Report report() const { return _last.get(); }

private:
    void run();

    bool _verbose;
    Grid _grid;
    double _exact;
    Buffer<float> _total;
    Reduction _addUp;
    Future _last;
    double _error = 0;
};

} // namespace jcl::benchmarks
