#pragma once

#include <jcl/jcl.h>
#include <tests/bench/harness/Benchmark.h>
#include <tests/bench/harness/Jobs.h>

#include <functional>
#include <string>
#include <vector>

namespace jcl::benchmarks {

/// A job on a workload's borrowed arrays.
struct BoundJob {
    Job job;
    std::vector<AnyBuffer> results;

    /// Brings the results into the workload's arrays.
    void sync() const;
};

/// Runs the workloads of one sample through the job API.
class GridRunner {
public:
    /// Builds the sample on every device. It does so by running another kernel of the same program, so the grid
    /// learns nothing about the sample's own.
    GridRunner(const Context& context, Grid grid, const std::string& sample);

    [[nodiscard]] const Grid& grid() const { return _grid; }

    /// Borrows the workload's arrays, which must outlive the result.
    [[nodiscard]] BoundJob bind(Workload& workload, const Placement& placement = {}) const;

    /// The seconds from `submit` until the job has finished. The data stays on the devices, unchecked.
    double resident(const BoundJob& bound) const;

    /// The seconds from `borrow` until `sync` returns. Then checks the results.
    double fromHost(Workload& workload, const Placement& placement = {}) const;

private:
    bool _verbose;
    Grid _grid;
    Program _program;
};

} // namespace jcl::benchmarks
