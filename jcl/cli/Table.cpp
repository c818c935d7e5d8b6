#include <jcl/cli/Table.h>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

namespace jcl::cli {

Table::Table(std::vector<std::string> headings, std::size_t textColumns)
    : _rows{std::move(headings)}, _textColumns(textColumns) {}

void Table::add(std::vector<std::string> row) {
    _rows.push_back(std::move(row));
}

std::string Table::text() const {
    std::vector<std::size_t> widths(_rows.front().size());
    for (const auto& row : _rows)
        for (std::size_t i = 0; i < widths.size(); ++i)
            widths[i] = std::max(widths[i], row.at(i).size());
    std::string result;
    for (const auto& row : _rows) {
        for (std::size_t i = 0; i < widths.size(); ++i) {
            const std::string padding(widths[i] - row[i].size(), ' ');
            result += i < _textColumns ? row[i] + padding : padding + row[i];
            result += i + 1 < widths.size() ? "  " : "\n";
        }
    }
    return result;
}

std::string formatBytes(std::uint64_t bytes) {
    constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB"};
    auto value = static_cast<double>(bytes);
    std::size_t unit = 0;
    for (; value >= 1024 && unit + 1 < units.size(); ++unit)
        value /= 1024;
    return fmt::format("{:.{}f} {}", value, unit == 0 ? 0 : 1, units[unit]);
}

} // namespace jcl::cli
