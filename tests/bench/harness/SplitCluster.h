#pragma once

#include <jcl/Grid.h>
#include <jcl/launch/LocalCluster.h>

#include <string>
#include <vector>

namespace jcl::benchmarks {

/// A worker for the CPU on cores of its own, and one for the GPU on the others. The thread that makes it keeps to
/// those others too while it lives, and so do the threads that it starts.
class SplitCluster {
public:
    /// The cores of the CPU's worker.
    enum class CpuCores { Half, AllButFour };

    /// Without a GPU, another CPU worker stands in.
    SplitCluster(bool hasGpu, CpuCores share);
    ~SplitCluster();

    /// A grid of both workers that has run nothing yet. The GPU is its first device, and the CPU its last.
    [[nodiscard]] Grid open() const { return Grid::open(_cluster.options()); }

    /// The same, of the GPU alone.
    [[nodiscard]] Grid openGpu() const;

    [[nodiscard]] const std::string& description() const { return _description; }

private:
    std::vector<int> _allowed;
    launch::LocalCluster _cluster;
    std::string _description;
};

} // namespace jcl::benchmarks
