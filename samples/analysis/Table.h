#pragma once

#include <jcl/data/Layout.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace sample {

/// A file's numbers as rows of floats. Its last axis gives the columns; a vector is one column.
///
/// A float holds (number - origin) / unit. The origin is a typical number of the column, so an offset costs no digits
/// and integers stay exact. The unit is a power of two with which sums of squares neither overflow nor vanish.
struct Table {
    enum class Units : std::uint8_t { Common, ForEachColumn };

    /// Leaves out the rows that hold a NaN or an infinity, and says so. Throws if no row remains.
    static Table load(const std::string& path, Units units);

    [[nodiscard]] std::size_t rows() const { return values.size() / columns; }

    [[nodiscard]] std::span<const float> row(std::size_t index) const {
        return std::span(values).subspan(index * columns, columns);
    }

    [[nodiscard]] double fromFile(double number, std::size_t column) const {
        return (number - origins[column]) / units[column];
    }

    [[nodiscard]] double toFile(double value, std::size_t column) const {
        return value * units[column] + origins[column];
    }

    jcl::data::Layout layout; ///< The file's.
    std::size_t columns = 0;
    std::vector<bool> kept; ///< For each of the file's rows.
    std::vector<double> origins;
    std::vector<double> units;
    std::vector<float> values;
};

} // namespace sample
