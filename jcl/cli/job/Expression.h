#pragma once

#include <jcl/cli/job/Number.h>
#include <jcl/data/Layout.h>

#include <string>
#include <string_view>

namespace jcl::cli {

/// What the names in an expression mean. An unknown one throws jcl::Error.
class Names {
public:
    virtual ~Names() = default;
    virtual Number parameter(const std::string& name) = 0;
    virtual const data::Layout& layout(const std::string& buffer) = 0;
};

/// The value of arithmetic such as "roundUp(src.shape[0], tile) / 2". Throws ArgumentError if it has none.
Number evaluate(std::string_view expression, Names& names);

/// Whether `text` is an identifier, in an expression and for the C preprocessor.
bool isIdentifier(std::string_view text);

} // namespace jcl::cli
