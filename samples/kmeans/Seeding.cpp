#include "Seeding.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace sample {
namespace {

using Rows = std::vector<std::span<const float>>;

/// One row from each of `count` equal stretches of the table.
Rows subsample(const Table& table, std::size_t count, std::mt19937_64& random) {
    Rows rows;
    for (std::size_t i = 0; i < count; ++i) {
        const std::size_t begin = i * table.rows() / count;
        const std::size_t end = (i + 1) * table.rows() / count;
        rows.push_back(table.row(begin + random() % (end - begin)));
    }
    return rows;
}

/// What the rows' squared distances from their nearest centre become with one more centre.
std::vector<double> lowered(std::vector<double> distances, const Rows& rows, std::span<const float> centre) {
    const auto squared = [](double a, double b) { return (a - b) * (a - b); };
    for (std::size_t i = 0; i < rows.size(); ++i)
        distances[i] = std::min(distances[i], std::transform_reduce(centre.begin(), centre.end(), rows[i].begin(), 0.0,
                                                                    std::plus(), squared));
    return distances;
}

/// An index, drawn in proportion to its weight. The standard's distributions differ between libraries.
std::size_t draw(const std::vector<double>& weights, std::mt19937_64& random) {
    std::vector<double> totals(weights.size());
    std::partial_sum(weights.begin(), weights.end(), totals.begin());
    const double point = std::ldexp(static_cast<double>(random() >> 11), -53) * totals.back();
    return std::upper_bound(totals.begin(), totals.end() - 1, point) - totals.begin();
}

} // namespace

std::vector<double> seedCentres(const Table& table, std::size_t clusters, std::uint64_t seed) {
    std::mt19937_64 random(seed);
    const Rows rows = subsample(table, std::min(table.rows(), std::max<std::size_t>(8192, 4 * clusters)), random);
    const int trials = 2 + static_cast<int>(std::log(clusters));

    std::span<const float> best = rows[random() % rows.size()];
    std::vector<double> centres(best.begin(), best.end());
    std::vector<double> distances(rows.size(), INFINITY);
    while (centres.size() < clusters * table.columns) {
        distances = lowered(std::move(distances), rows, best);
        double least = INFINITY;
        for (int trial = 0; trial < trials; ++trial) {
            const std::span<const float> candidate = rows[draw(distances, random)];
            const std::vector<double> after = lowered(distances, rows, candidate);
            if (const double inertia = std::reduce(after.begin(), after.end()); inertia < least) {
                least = inertia;
                best = candidate;
            }
        }
        centres.insert(centres.end(), best.begin(), best.end());
    }
    return centres;
}

} // namespace sample
