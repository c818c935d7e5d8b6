#pragma once

#include <jcl/Grid.h>
#include <jcl/launch/LocalCluster.h>

#include <string>
#include <vector>

namespace jcl::benchmarks {

/// The CPU device on cores of its own, and a worker for the GPU on the others. The thread that makes it keeps to
/// those others too while it lives, and so do the threads that it starts.
class SplitCluster {
public:
    /// The cores of the CPU device, which is behind a worker unless it is in process.
    enum class CpuCores { Half, AllButFour, HalfInProcess };

    /// Without a GPU, another CPU worker stands in.
    SplitCluster(bool hasGpu, CpuCores share);
    ~SplitCluster();

    /// A grid of both that has run nothing yet.
    [[nodiscard]] Grid open() const { return Grid::open(_options); }

    /// The GPU, then the CPU.
    [[nodiscard]] std::vector<Device> devicesOf(const Grid& grid) const;

    /// The same, of the GPU alone.
    [[nodiscard]] Grid openGpu() const;

    [[nodiscard]] const std::string& description() const { return _description; }

private:
    std::vector<int> _allowed;
    launch::LocalCluster _cluster;
    Options _options;
    std::string _description;
};

} // namespace jcl::benchmarks
