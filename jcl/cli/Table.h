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

    [[nodiscard]] std::string text() const;

private:
    std::vector<std::vector<std::string>> _rows;
    std::size_t _textColumns;
};

/// Such as "512 B" or "1.5 GiB".
std::string formatBytes(std::uint64_t bytes);

} // namespace jcl::cli
