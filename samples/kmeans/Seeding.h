#pragma once

#include "../analysis/Table.h"

#include <cstdint>
#include <vector>

namespace sample {

/// Picks `clusters` of the table's rows as starting centres, by greedy k-means++ on a subsample. The same seed gives
/// the same rows. A row is picked twice only if the subsample has too few distinct rows.
std::vector<double> seedCentres(const Table& table, std::size_t clusters, std::uint64_t seed);

} // namespace sample
