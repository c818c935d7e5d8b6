#pragma once

#include <string>
#include <vector>

namespace jcl::cli {

/// Where a buffer is saved: one file, or a series if the file's name holds "{round}".
class SavePath {
public:
    /// Numbers are padded to the length of `mostRounds`, so that the names sort.
    SavePath(const std::string& path, std::size_t mostRounds);

    /// Replaces each `mark` with text that is taken as it is.
    void replace(const std::string& mark, const std::string& text);

    /// The path after that many rounds.
    [[nodiscard]] std::string after(std::size_t rounds) const;

    /// Whether `path` is this one, or one of the series.
    [[nodiscard]] bool includes(const std::string& path) const;

    /// Its file, or those of the series, that exist.
    [[nodiscard]] std::vector<std::string> existing() const;

private:
    [[nodiscard]] bool hasName(const std::string& name) const;

    std::string _folder;
    std::vector<std::string> _pieces; ///< The file's name, split at each {round}.
    std::size_t _digits;
};

} // namespace jcl::cli
