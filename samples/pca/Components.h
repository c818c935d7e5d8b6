#pragma once

#include <cstddef>
#include <vector>

namespace sample {

/// The principal axes of a covariance matrix, the one with the greatest variance first.
struct Components {
    /// The first `count` axes of a symmetric matrix of `size` rows.
    static Components of(const std::vector<double>& covariance, std::size_t size, std::size_t count);

    std::vector<double> axes;      ///< A unit vector in each row. Its entry of the greatest size is positive.
    std::vector<double> variances; ///< Along each axis; never negative.
};

} // namespace sample
