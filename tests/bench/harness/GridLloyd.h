#pragma once

#include <jcl/jcl.h>
#include <tests/bench/harness/Benchmark.h>
#include <tests/bench/harness/Jobs.h>
#include <tests/bench/workloads/Lloyd.h>

#include <cstdint>

namespace jcl::benchmarks {

/// Where the points are when an iteration starts.
enum class Residence { Devices, Host };

/// The points for k-means on this machine: 100 million with a GPU, and else as many as suit its cores.
std::size_t pointsFor(const Context& context, bool onGpu);

/// K-means with the sample's reduction, on borrowed points.
class GridLloyd : public Lloyd {
public:
    /// Runs the first iteration, which builds the program and moves the points.
    GridLloyd(const Context& context, Grid grid, const Blobs& points, Residence residence,
              const Placement& placement = {});

    /// The seconds for an iteration: the mean of five, or of one where the points travel.
    double sample();

    /// The bytes to and from the devices in an iteration of the last sample.
    [[nodiscard]] double bytesMoved() const { return _bytesMoved; }

    /// The report of the last iteration.
    [[nodiscard]] Report report() const { return _last.get(); }

private:
    Blobs::Totals pass(const Blobs::Centres& centres) override;

    Context _context;
    Grid _grid;
    Residence _residence;
    Buffer<float> _coordinates;
    Buffer<float> _blocks; ///< The centres, as the sample lays them out.
    Buffer<float> _sums;
    Buffer<std::uint64_t> _counts;
    Buffer<float> _inertia;
    Reduction _assign;
    Future _last;
    double _bytesMoved = 0;
};

} // namespace jcl::benchmarks
