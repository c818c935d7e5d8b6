#include "Lloyd.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace sample {
namespace {

constexpr std::size_t centresInBlock = 16;

template <class T> T elementOf(const jcl::Buffer<T>& buffer, std::size_t index) {
    T value{};
    buffer.read({&value, 1}, index);
    return value;
}

} // namespace

Lloyd::Lloyd(jcl::Grid grid, const Command& command, const Table& table, std::vector<double> centres)
    : _grid(std::move(grid)), _table(table), _centres(std::move(centres)), _clusters(_centres.size() / table.columns),
      _blocks(roundUp(_clusters, centresInBlock) * table.columns), _sums(_centres.size()), _counts(_clusters),
      _inertia(1), _labels(table.rows()), _distances(table.rows()), _farthest(1) {
    using jcl::in, jcl::overwrite, jcl::reduce, jcl::slice, jcl::Operator;
    const auto program = jcl::Program::fromFile(KERNEL_FILE, fmt::format("-DD={} -DK={}", table.columns, _clusters));
    const jcl::Argument points = in(jcl::Buffer<float>::borrow(table.values), slice(table.columns));
    const jcl::Argument inertia = reduce(_inertia, Operator::Sum);
    _assign = command.reduction(program, "assign", table.rows())
                  .args(points, in(_blocks), reduce(_sums, Operator::Sum), reduce(_counts, Operator::Sum), inertia);
    _label = command.reduction(program, "label", table.rows())
                 .args(points, in(_blocks), overwrite(_labels, slice()), overwrite(_distances, slice()), inertia);
    _findFarthest = command.reduction(program, "farthest", table.rows())
                        .args(in(_distances, slice()), reduce(_farthest, Operator::ArgMax));
    sendCentres();
}

double Lloyd::round() {
    _grid.submit(_assign).get();
    const std::vector<float> rounded = _sums.read();
    std::vector<double> sums(rounded.begin(), rounded.end());
    std::vector<std::uint64_t> counts = _counts.read();
    if (std::ranges::count(counts, 0U) > 0)
        refill(sums, counts);

    double shift = 0;
    for (std::size_t i = 0; i < _centres.size(); ++i) {
        if (const std::uint64_t count = counts[i / _table.columns]; count > 0) {
            const double mean = sums[i] / static_cast<double>(count);
            shift += (mean - _centres[i]) * (mean - _centres[i]);
            _centres[i] = mean;
        }
    }
    sendCentres();
    return shift;
}

double Lloyd::label() {
    _grid.submit(_label).get();
    return elementOf(_inertia, 0);
}

void Lloyd::sendCentres() {
    const std::size_t columns = _table.columns;
    std::vector<float> blocks(_blocks.size(), INFINITY);
    for (std::size_t c = 0; c < _clusters; ++c)
        for (std::size_t d = 0; d < columns; ++d)
            blocks[(c / centresInBlock * columns + d) * centresInBlock + c % centresInBlock] =
                static_cast<float>(_centres[c * columns + d]);
    _blocks.write(blocks);
}

void Lloyd::refill(std::vector<double>& sums, std::vector<std::uint64_t>& counts) {
    label();
    for (std::size_t empty = 0; empty < _clusters; ++empty) {
        if (counts[empty] > 0)
            continue;
        _grid.submit(_findFarthest).get();
        const auto index = static_cast<std::size_t>(elementOf(_farthest, 0));
        const std::span<const float> point = _table.row(index);

        // The mean of equal points may differ from them by rounding. Moving such a point would repeat for ever.
        const double rounding = 0x1p-44 * std::inner_product(point.begin(), point.end(), point.begin(), 0.0);
        if (elementOf(_distances, index) <= rounding)
            return;
        _distances.fill(0, index, 1);

        const auto donor = static_cast<std::size_t>(elementOf(_labels, index));
        for (std::size_t d = 0; d < point.size(); ++d) {
            sums[donor * point.size() + d] -= point[d];
            sums[empty * point.size() + d] = point[d];
        }
        counts[donor] -= counts[donor] > 0; // Different devices may disagree about a point between two centres.
        counts[empty] = 1;
    }
}

} // namespace sample
