#pragma once

#include <cstdio>
#include <string_view>

namespace jcl::system {

/// A line on standard error. It does not throw if that is closed or full, since any of the library's threads may call.
inline void remark(std::string_view text) {
    std::fprintf(stderr, "jcl: %.*s\n", static_cast<int>(text.size()),
                 text.data()); // NOLINT(bugprone-suspicious-stringview-data-usage): it has its length
}

} // namespace jcl::system
