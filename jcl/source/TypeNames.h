#pragma once

#include <jcl/ElementType.h>

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace jcl::source {

/// One of OpenCL C's own number or vector types.
struct BuiltinType {
    Scalar scalar;
    std::uint64_t components = 1;

    /// Reads a name such as "uint" or "float4".
    static std::optional<BuiltinType> parse(std::string_view name);

    [[nodiscard]] std::string name() const;

    /// In bytes. A vector of three takes as many as one of four.
    [[nodiscard]] std::uint64_t size() const;
};

/// Adds to `names` every name that the text's typedefs give to a type in `names`.
void addAliases(std::string_view text, std::set<std::string, std::less<>>& names);

} // namespace jcl::source
