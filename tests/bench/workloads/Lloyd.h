#pragma once

#include <tests/bench/workloads/Blobs.h>

namespace jcl::benchmarks {

/// Lloyd's k-means. A subclass makes the pass over the points, and the new centres are computed on the host.
class Lloyd {
public:
    /// The points must outlive it.
    explicit Lloyd(const Blobs& points) : _points(points), _centres(points.firstCentres()) {}
    Lloyd(const Lloyd&) = delete;
    Lloyd& operator=(const Lloyd&) = delete;
    virtual ~Lloyd() = default;

    /// Runs further iterations with no pause, and then checks each. Returns the seconds for one.
    double iterate(std::size_t iterations);

    [[nodiscard]] const Blobs::Centres& centres() const { return _centres; }

private:
    virtual Blobs::Totals pass(const Blobs::Centres& centres) = 0;

    const Blobs& _points;
    Blobs::Centres _centres;
};

} // namespace jcl::benchmarks
