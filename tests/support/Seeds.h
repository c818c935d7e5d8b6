#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <ranges>
#include <string>

namespace jcl::test {

/// The seeds of a property test: from JCL_TEST_FIRST or 0, and below JCL_TEST_CASES or `usual`. They end at a failure.
inline auto seeds(unsigned usual) {
    const auto read = [](const char* name, unsigned otherwise) {
        const char* text = std::getenv(name);
        return text != nullptr ? static_cast<unsigned>(std::stoul(text)) : otherwise;
    };
    const unsigned end = read("JCL_TEST_CASES", usual);
    return std::views::iota(std::min(read("JCL_TEST_FIRST", 0), end), end) |
           std::views::take_while([](unsigned) { return !testing::Test::HasFailure(); });
}

} // namespace jcl::test
