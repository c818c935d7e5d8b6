#include "Table.h"

#include "Input.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

namespace sample {
namespace {

/// Calls `use` with each `step`th of the rows that are kept.
template <class Use> void forRows(const jcl::data::Array& array, const Table& table, std::size_t step, const Use& use) {
    std::vector<double> row(table.columns);
    for (std::size_t index = 0, seen = 0; index < table.kept.size(); ++index) {
        if (table.kept[index] && seen++ % step == 0) {
            array.read(row, index * row.size());
            use(row);
        }
    }
}

std::vector<bool> finiteRows(const jcl::data::Array& array, std::size_t columns) {
    std::vector<bool> finite(array.layout().count() / columns);
    std::vector<double> row(columns);
    for (std::size_t index = 0; index < finite.size(); ++index) {
        array.read(row, index * columns);
        finite[index] = std::ranges::all_of(row, [](double number) { return std::isfinite(number); });
    }
    return finite;
}

/// Each column's median over a few hundred rows. Unlike a mean, it does not follow an outlier.
std::vector<double> originsOf(const jcl::data::Array& array, const Table& table, std::size_t rows) {
    std::vector<std::vector<double>> picked(table.columns);
    forRows(array, table, rows / 256 + 1, [&](const std::vector<double>& row) {
        for (std::size_t column = 0; column < row.size(); ++column)
            picked[column].push_back(row[column]);
    });
    std::vector<double> origins;
    for (std::vector<double>& numbers : picked) {
        std::ranges::sort(numbers);
        origins.push_back(numbers[numbers.size() / 2]);
    }
    return origins;
}

/// Each column's greatest distance from its origin.
std::vector<double> spreadsOf(const jcl::data::Array& array, const Table& table) {
    std::vector<double> spreads(table.columns);
    forRows(array, table, 1, [&](const std::vector<double>& row) {
        for (std::size_t column = 0; column < row.size(); ++column)
            spreads[column] = std::max(spreads[column], std::abs(row[column] - table.origins[column]));
    });
    return spreads;
}

/// The unit in which `spread` is about 2^30. A float can then hold the sum of 2^60 such squares, and also the square of
/// a distance 2^90 times smaller.
double unitFor(double spread) {
    return spread == 0 ? 1 : std::max(std::ldexp(1.0, std::ilogb(spread) - 30), std::numeric_limits<double>::min());
}

} // namespace

Table Table::load(const std::string& path, Units units) {
    const jcl::data::Array array = sample::load(path);
    Table table;
    table.layout = array.layout();
    if (table.layout.count() == 0)
        throw std::runtime_error(fmt::format("{} is empty: it holds {}", path, table.layout.text()));
    table.columns = table.layout.shape.size() > 1 ? table.layout.shape.back() : 1;
    table.kept = finiteRows(array, table.columns);
    const std::size_t rows = std::count(table.kept.begin(), table.kept.end(), true);
    if (rows == 0)
        throw std::runtime_error(fmt::format("every row of {} holds a NaN or an infinity", path));
    if (rows < table.kept.size())
        fmt::print(stderr, "warning: left out {} of {} rows for a NaN or an infinity\n", table.kept.size() - rows,
                   table.kept.size());

    table.origins = originsOf(array, table, rows);
    const std::vector<double> spreads = spreadsOf(array, table);
    const double greatest = std::ranges::max(spreads);
    if (!std::isfinite(greatest))
        throw std::runtime_error(fmt::format("the numbers of {} lie too far apart for float64", path));
    for (const double spread : spreads)
        table.units.push_back(unitFor(units == Units::Common ? greatest : spread));

    jcl::data::requireMemory(array.bytes().size() + rows * table.columns * sizeof(float), path);
    table.values.reserve(rows * table.columns);
    forRows(array, table, 1, [&](const std::vector<double>& row) {
        for (std::size_t column = 0; column < row.size(); ++column)
            table.values.push_back(static_cast<float>(table.fromFile(row[column], column)));
    });
    return table;
}

} // namespace sample
