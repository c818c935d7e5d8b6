#pragma once

#include <tests/bench/baselines/NativeSimulation.h>

#include <mpi.h>

namespace jcl::benchmarks {

/// One MPI process's part of a simulation: an equal share of the work-groups along the last dimension. Its buffers have
/// the full size, so that the kernel needs no change; it touches only its share and what that reads.
class Rank {
public:
    Rank(const cl::Device& device, const Launch& launch);

    /// Computes the share, and then exchanges its edge rows.
    void stepThenExchange();

    /// Computes the edge rows first, and exchanges them while the interior runs.
    void stepWhileExchanging();

    /// Computes the share, and then gives it to every rank.
    void stepThenGather();

    /// Waits for the steps so far.
    void finish() const { _device.queue().finish(); }

    /// The shares of all ranks together. All must call it.
    std::vector<float> state();

private:
    cl::Event readEdges();
    void exchangeEdges();
    void allGather(std::vector<float>& values) const;

    NativeSimulation _device;
    std::size_t _groupRows;
    std::size_t _rowFloats; ///< A row is what one id of the last dimension writes.
    std::size_t _firstRow = 0;
    std::size_t _rows = 0;
    int _rank = 0;
    std::array<int, 2> _loadReporter{}; ///< Before and after, as in the next two.
    std::array<std::vector<float>, 2> _edges;
    std::array<std::vector<float>, 2> _halos;
    std::vector<int> _offsets; ///< Of each rank's share, in floats.
    std::vector<int> _counts;
    std::vector<float> _gathered;
};

} // namespace jcl::benchmarks
