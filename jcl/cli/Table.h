#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace jcl::cli {

/// Text in aligned columns.
class Table {
public:
    /// The first `textColumns` are aligned left, and the rest, numbers, right.
    Table(std::vector<std::string> headings, std::size_t textColumns);

    /// Takes a cell for each heading.
    void add(std::vector<std::string> row);

    /// If it is wider than the terminal of standard output, each row's text gets a line of its own, above its numbers.
    [[nodiscard]] std::string text() const;

private:
    [[nodiscard]] std::vector<std::string> linesOf(std::size_t first, std::size_t end) const;
    std::vector<std::vector<std::string>> _rows;
    std::size_t _textColumns;
};

/// The columns of the terminal behind a file descriptor; SIZE_MAX if there is none.
std::size_t terminalWidth(int descriptor);

/// Such as "512 B" or "1.5 GiB".
std::string formatBytes(std::uint64_t bytes);

} // namespace jcl::cli
