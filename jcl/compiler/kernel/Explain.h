#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace jcl::compiler {

/// The launch for which to judge kernels. Sizes and arguments that it leaves out are 1024.
struct Example {
    std::vector<std::uint64_t> range;
    std::vector<std::uint64_t> group;
    std::map<std::string, std::int64_t> arguments;
};

/// Says what each kernel in the file touches, and whether it splits. Throws jcl::Error.
std::string explain(const std::string& path, const std::string& options, const Example& example);

} // namespace jcl::compiler
