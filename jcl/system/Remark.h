#pragma once

#include <cstdio>
#include <string>

namespace jcl::system {

/// A line on standard error. It does not throw if that is closed or full, since any of the library's threads may call.
inline void remark(const std::string& text) {
    std::fputs(("jcl: " + text + '\n').c_str(), stderr);
}

} // namespace jcl::system
