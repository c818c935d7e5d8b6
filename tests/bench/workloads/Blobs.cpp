#include <tests/bench/workloads/Blobs.h>

#include <jcl/system/Memory.h>
#include <tests/bench/workloads/Noise.h>
#include <tests/bench/workloads/Parallel.h>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

namespace jcl::benchmarks {
namespace {

constexpr std::size_t pointPeriod = 262'139;
constexpr double floatError = 1e-6;

/// A blob's middle, plus a bell made of three draws.
float coordinateAt(std::size_t point, std::size_t axis) {
    const std::size_t draws = 16 * (Blobs::clusters + point);
    const auto blob = static_cast<std::size_t>(double{noiseAt(draws)} * Blobs::clusters);
    const std::size_t own = draws + 1 + 3 * axis;
    return 0.7F * noiseAt(16 * blob + axis) + 0.1F * (noiseAt(own) + noiseAt(own + 1) + noiseAt(own + 2));
}

struct Nearest {
    std::size_t cluster = 0;
    double square = INFINITY; ///< Of the distance.
};

/// The nearest centre, and the next.
std::array<Nearest, 2> nearestTwo(const float* point, const Blobs::Centres& centres) {
    std::array<Nearest, 2> two;
    for (std::size_t cluster = 0; cluster < Blobs::clusters; ++cluster) {
        double square = 0;
        for (std::size_t axis = 0; axis < Blobs::dimensions; ++axis) {
            const double difference = double{centres[cluster * Blobs::dimensions + axis]} - point[axis];
            square += difference * difference;
        }
        if (square < two[1].square) {
            two[1] = {cluster, square};
            if (square < two[0].square)
                std::swap(two[0], two[1]);
        }
    }
    return two;
}

void expectWithin(const char* what, std::size_t slot, double found, double expected, double tolerance) {
    if (!(std::abs(found - expected) <= tolerance))
        throw std::runtime_error(
            fmt::format("wrong result: {}[{}] is {} where {} was expected", what, slot, found, expected));
}

} // namespace

Blobs::Blobs(std::size_t count)
    : _count(count), _memory(system::allocateZeros(count * dimensions * sizeof(float))),
      _coordinates(reinterpret_cast<float*>(_memory.get())) {
    float* const first = _coordinates;
    const std::size_t size = std::min(count, pointPeriod) * dimensions;
    for (std::size_t i = 0; i < size; ++i)
        first[i] = coordinateAt(i / dimensions, i % dimensions);
    onAllCores((count - 1) / pointPeriod, [&](std::size_t begin, std::size_t end) {
        for (std::size_t start = (begin + 1) * size; start <= end * size; start += size)
            std::copy_n(first, std::min(size, count * dimensions - start), first + start);
    });
}

Blobs::Centres Blobs::firstCentres() const {
    Centres centres;
    std::copy_n(_coordinates, centres.size(), centres.begin());
    return centres;
}

void Blobs::expect(const Centres& centres, const Totals& found) const {
    std::vector<std::array<Nearest, 2>> nearest(std::min(_count, pointPeriod));
    onAllCores(nearest.size(), [&](std::size_t begin, std::size_t end) {
        for (std::size_t i = begin; i < end; ++i)
            nearest[i] = nearestTwo(&_coordinates[i * dimensions], centres);
    });

    Totals exact{};
    std::array<double, clusters> doubtful{}; // The points that a cluster may gain or lose. No coordinate is above 1.
    for (std::size_t i = 0; i < nearest.size(); ++i) {
        const auto [best, next] = nearest[i];
        const std::size_t repeats = (_count - 1 - i) / pointPeriod + 1;
        for (std::size_t axis = 0; axis < dimensions; ++axis)
            exact.sums[best.cluster * dimensions + axis] += double{_coordinates[i * dimensions + axis]} * repeats;
        exact.counts[best.cluster] += repeats;
        exact.inertia += best.square * repeats;
        if (next.square <= best.square * (1 + floatError)) {
            doubtful[best.cluster] += repeats;
            doubtful[next.cluster] += repeats;
        }
    }

    expectWithin("the total of counts", 0, std::reduce(found.counts.begin(), found.counts.end()), _count, 0);
    for (std::size_t i = 0; i < clusters; ++i)
        expectWithin("counts", i, found.counts[i], exact.counts[i], doubtful[i]);
    for (std::size_t i = 0; i < exact.sums.size(); ++i)
        expectWithin("sums", i, found.sums[i], exact.sums[i], floatError * exact.sums[i] + doubtful[i / dimensions]);
    expectWithin("inertia", 0, found.inertia, exact.inertia, floatError * exact.inertia);
}

} // namespace jcl::benchmarks
