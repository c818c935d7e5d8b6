#pragma once

#include <tests/bench/baselines/OpenCl.h>
#include <tests/bench/workloads/Lloyd.h>

namespace jcl::benchmarks {

/// K-means in hand-written OpenCL that sums in doubles, on points that stay on the device.
class NativeLloyd : public Lloyd {
public:
    /// Copies the points to the device, and finds the fastest of a few numbers of work-groups.
    NativeLloyd(const cl::Device& device, const Blobs& points);

    [[nodiscard]] std::size_t groups() const { return _groups; }

private:
    Blobs::Totals pass(const Blobs::Centres& centres) override;

    cl::CommandQueue _queue;
    cl::Kernel _assign;
    cl::Kernel _merge;
    cl::Buffer _coordinates;
    cl::Buffer _given;
    cl::Buffer _partials;
    cl::Buffer _totals;
    std::size_t _groups = 0;
};

} // namespace jcl::benchmarks
