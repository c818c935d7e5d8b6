#pragma once

#include "../analysis/Command.h"
#include "../analysis/Table.h"

#include <jcl/jcl.h>

#include <cstdint>
#include <vector>

namespace sample {

/// Lloyd's k-means, in a table's own units. The points go to the devices once. A round sends the centres there, and
/// gets each cluster's sum and count back.
class Lloyd {
public:
    /// `centres` has a row for each cluster. The table must outlive this.
    Lloyd(jcl::Grid grid, const Command& command, const Table& table, std::vector<double> centres);

    /// Moves each centre to the mean of its points, and returns the sum of the squares of those moves.
    double round();

    /// Gives each point to its nearest centre, and returns the sum of the squared distances.
    double label();

    /// Each point's cluster at the last `label`.
    [[nodiscard]] std::vector<std::int32_t> labels() const { return _labels.read(); }

    [[nodiscard]] const std::vector<double>& centres() const { return _centres; }

private:
    void sendCentres();

    /// Gives each empty cluster the point that lies farthest from its centre, while any lies off its centre.
    void refill(std::vector<double>& sums, std::vector<std::uint64_t>& counts);

    jcl::Grid _grid;
    const Table& _table;
    std::vector<double> _centres;
    std::size_t _clusters;
    jcl::Buffer<float> _blocks; ///< The centres, laid out as kmeans.cl says.
    jcl::Buffer<float> _sums;
    jcl::Buffer<std::uint64_t> _counts;
    jcl::Buffer<float> _inertia;
    jcl::Buffer<std::int32_t> _labels;
    jcl::Buffer<float> _distances;
    jcl::Buffer<std::int64_t> _farthest;
    jcl::Reduction _assign;
    jcl::Reduction _label;
    jcl::Reduction _findFarthest;
};

} // namespace sample
