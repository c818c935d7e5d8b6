#pragma once

#include <cstdio>
#include <string_view>

namespace jcl::system {

/// Prints a line on standard error. Never throws, even if that is closed or full, since any thread may call it.
inline void remark(std::string_view text) {
    std::fprintf(stderr, "jcl: %.*s\n", static_cast<int>(text.size()),
                 text.data()); // NOLINT(bugprone-suspicious-stringview-data-usage): it has its length
}

} // namespace jcl::system
