#include <tests/bench/harness/GridLloyd.h>

#include <jcl/system/Cores.h>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace jcl::benchmarks {
namespace {

constexpr std::size_t blockCentres = 16;
constexpr std::size_t blockFloats =
    (Blobs::clusters + blockCentres - 1) / blockCentres * blockCentres * Blobs::dimensions;

std::uint64_t trafficOf(const Grid& grid) {
    std::uint64_t bytes = 0;
    for (const DeviceReport& part : grid.report().devices())
        bytes += part.bytesIn() + part.bytesOut();
    return bytes;
}

} // namespace

std::size_t pointsFor(const Context& context, bool onGpu) {
    if (context.quick)
        return 30'000;
    return onGpu ? 100'000'000 : 1'250'000 * std::min<std::size_t>(system::allowedCores().size(), 16);
}

GridLloyd::GridLloyd(const Context& context, Grid grid, const Blobs& points, Residence residence,
                     const Placement& placement)
    : Lloyd(points), _context(context), _grid(std::move(grid)), _residence(residence),
      _coordinates(Buffer<float>::borrow(points.coordinates())), _blocks(blockFloats),
      _sums(Blobs::clusters * Blobs::dimensions), _counts(Blobs::clusters), _inertia(1),
      _assign(
          Program::fromSource(sampleSource("kmeans"), fmt::format("-DD={} -DK={}", Blobs::dimensions, Blobs::clusters)),
          "assign") {
    _assign.range(points.count())
        .args(in(_coordinates, slice(Blobs::dimensions)), in(_blocks), reduce(_sums, Operator::Sum),
              reduce(_counts, Operator::Sum), reduce(_inertia, Operator::Sum))
        .balance(placement.policy);
    if (!placement.devices.empty())
        _assign.on(placement.devices);
    iterate(1);
}

double GridLloyd::sample() {
    const std::size_t iterations = _residence == Residence::Host || _context.quick ? 1 : 5;
    const std::uint64_t before = trafficOf(_grid);
    const double seconds = iterate(iterations);
    _bytesMoved = static_cast<double>(trafficOf(_grid) - before) / static_cast<double>(iterations);
    if (_context.verbose)
        trace(report());
    return seconds;
}

Blobs::Totals GridLloyd::pass(const Blobs::Centres& centres) {
    std::array<float, blockFloats> blocks;
    blocks.fill(INFINITY);
    for (std::size_t cluster = 0; cluster < Blobs::clusters; ++cluster)
        for (std::size_t axis = 0; axis < Blobs::dimensions; ++axis)
            blocks[(cluster / blockCentres * Blobs::dimensions + axis) * blockCentres + cluster % blockCentres] =
                centres[cluster * Blobs::dimensions + axis];
    _blocks.write(blocks);
    _last = _grid.submit(_assign);

    Blobs::Totals totals;
    std::ranges::copy(_sums.read(), totals.sums.begin());
    std::ranges::copy(_counts.read(), totals.counts.begin());
    totals.inertia = _inertia.read().front();
    if (_residence == Residence::Host)
        _coordinates.sync(); // The devices forget their copies.
    return totals;
}

} // namespace jcl::benchmarks
