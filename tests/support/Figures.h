#pragma once

#include <cmath>
#include <iterator>
#include <sstream>
#include <string>
#include <vector>

namespace jcl::test {

/// The first difference between two outputs, whose numbers may differ by that part of 1 plus their size. Empty if there
/// is none.
inline std::string differenceBetween(const std::string& found, const std::string& expected, double tolerance) {
    const auto wordsOf = [](const std::string& text) {
        std::istringstream stream(text);
        return std::vector<std::string>(std::istream_iterator<std::string>(stream), {});
    };
    const std::vector<std::string> words = wordsOf(found);
    const std::vector<std::string> wanted = wordsOf(expected);
    if (words.size() != wanted.size() || words.empty())
        return std::to_string(words.size()) + " words for " + std::to_string(wanted.size());
    for (std::size_t i = 0; i < words.size(); ++i) {
        if (words[i] != wanted[i] &&
            !(std::abs(std::stod(words[i]) - std::stod(wanted[i])) < tolerance * (1 + std::abs(std::stod(wanted[i])))))
            return "word " + std::to_string(i) + " is " + words[i] + ", not " + wanted[i];
    }
    return {};
}

} // namespace jcl::test
