#include <jcl/cli/job/Suggestion.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

namespace jcl::cli {
namespace {

/// Levenshtein's distance, ignoring case.
std::size_t distance(std::string_view from, std::string_view to) {
    std::vector<std::size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const unsigned char letter : from) {
        std::size_t diagonal = row[0]++;
        for (std::size_t i = 0; i < to.size(); ++i) {
            const bool same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(to[i]));
            const std::size_t best = std::min({diagonal + (same ? 0 : 1), row[i] + 1, row[i + 1] + 1});
            diagonal = std::exchange(row[i + 1], best);
        }
    }
    return row.back();
}

} // namespace

std::string unknownName(std::string_view what, std::string_view name, const std::vector<std::string_view>& known) {
    const std::string start = fmt::format("unknown {} \"{}\"", what, name);
    if (known.empty())
        return start + "; there are none";
    constexpr std::size_t longest = 64; // the time for a distance is the product of the two lengths
    if (name.size() <= longest) {
        const auto nearest = std::ranges::min(known, {}, [&](std::string_view each) { return distance(name, each); });
        if (distance(name, nearest) <= std::min<std::size_t>(2, name.size() / 2))
            return fmt::format("{}; did you mean \"{}\"?", start, nearest);
    }
    return fmt::format("{}; the choices are {}", start, fmt::join(known, ", "));
}

} // namespace jcl::cli
