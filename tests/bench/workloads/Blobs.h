#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>

namespace jcl::benchmarks {

/// Points for k-means, in as many overlapping blobs as there are clusters. They repeat with a long prime period, so
/// that a pass over any number of them is checked in milliseconds.
class Blobs {
public:
    static constexpr std::size_t dimensions = 3;
    static constexpr std::size_t clusters = 125;

    /// One centre after another.
    using Centres = std::array<float, clusters * dimensions>;

    /// What a pass over the points gives.
    struct Totals {
        std::array<double, clusters * dimensions> sums;
        std::array<double, clusters> counts;
        double inertia;
    };

    explicit Blobs(std::size_t count);

    [[nodiscard]] std::size_t count() const { return _count; }

    /// One point after another. They lie in the unit cube.
    [[nodiscard]] std::span<const float> coordinates() const { return {_coordinates, _count * dimensions}; }

    /// The first points, to start from.
    [[nodiscard]] Centres firstCentres() const;

    /// Throws unless these are the totals for those centres: the counts exactly, and the rest to a millionth. A point
    /// that is as near to two centres as floats can tell may go to either.
    void expect(const Centres& centres, const Totals& found) const;

private:
    std::size_t _count;
    std::shared_ptr<std::byte> _memory; // aligned, so that a CPU in this process computes right in it
    float* _coordinates;
};

} // namespace jcl::benchmarks
