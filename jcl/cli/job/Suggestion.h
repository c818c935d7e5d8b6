#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace jcl::cli {

/// Says that `name` is an unknown `what`, with the known name that it resembles, or else with all of them.
std::string unknownName(std::string_view what, std::string_view name, const std::vector<std::string_view>& known);

} // namespace jcl::cli
