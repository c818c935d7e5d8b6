#pragma once

#include <jcl/Pattern.h>
#include <jcl/cli/job/Workspace.h>

#include <array>
#include <string_view>

namespace jcl::cli {

/// The keys of an argument that say which elements its kernel touches.
constexpr std::array<std::string_view, 8> patternKeys{"slice",  "perGroup", "ranges", "halo",
                                                      "offset", "clip",     "wrap",   "planes"};

/// The pattern that those keys of `argument` give for `buffer`. It must not outlive the workspace.
Pattern readPattern(const Node& argument, const NamedBuffer& buffer, Workspace& workspace);

} // namespace jcl::cli
