#include <jcl/cli/Table.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

namespace jcl::cli {
namespace {

/// Leaves out the middle, since the names of devices differ at both ends.
std::string shortened(const std::string& text, std::size_t most) {
    const std::size_t kept = (most - 3) / 2;
    return text.size() <= most ? text : text.substr(0, kept) + "..." + text.substr(text.size() - kept);
}

} // namespace

Table::Table(std::vector<std::string> headings, std::size_t textColumns)
    : _rows{std::move(headings)}, _textColumns(textColumns) {}

void Table::add(std::vector<std::string> row) {
    _rows.push_back(std::move(row));
}

/// Those columns of each row.
std::vector<std::string> Table::linesOf(std::size_t first, std::size_t end) const {
    std::vector<std::string> lines(_rows.size());
    for (std::size_t column = first; column < end; ++column) {
        std::size_t width = 0;
        for (const auto& row : _rows)
            width = std::max(width, row.at(column).size());
        for (std::size_t i = 0; i < _rows.size(); ++i) {
            const std::string& cell = _rows[i][column];
            const std::string padding(width - cell.size(), ' ');
            lines[i] += (column > first ? "  " : "") + (column < _textColumns ? cell + padding : padding + cell);
        }
    }
    return lines;
}

std::string Table::text() const {
    const std::size_t most = terminalWidth(STDOUT_FILENO);
    const std::size_t columns = _rows.front().size();
    const std::vector<std::string> whole = linesOf(0, columns);
    if (whole.front().size() <= most)
        return fmt::format("{}\n", fmt::join(whole, "\n"));

    constexpr std::size_t leastName = 12;
    const std::vector<std::string> numbers = linesOf(_textColumns, columns);
    const std::vector<std::string> rest = linesOf(1, _textColumns);
    const std::size_t width = std::max(most - std::min(most, rest.front().size() + 2), leastName);
    std::string result;
    for (std::size_t i = 0; i < _rows.size(); ++i) {
        result += fmt::format("{:<{}}  {}\n", shortened(_rows[i].front(), width), width, rest[i]);
        result += numbers[i].empty() ? "" : "  " + numbers[i] + "\n";
    }
    return result;
}

std::size_t terminalWidth(int descriptor) {
    constexpr std::size_t usual = 80;
    winsize size = {};
    if (::ioctl(descriptor, TIOCGWINSZ, &size) != 0)
        return SIZE_MAX;
    return size.ws_col > 0 ? size.ws_col : usual;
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
