#pragma once

#include <jcl/Argument.h>
#include <jcl/offload/Directive.h>

namespace jcl::offload {

ElementType typeOf(Scalar scalar);

/// The `reduce` argument for a reduction item of a directive, with `buffer` as its object.
Argument objectFor(const Item& item, std::size_t index, const AnyBuffer& buffer);

/// Combines each of the results into `held`, the previous value of the program's variable.
void combine(const Item& item, std::span<std::byte> held, std::span<const std::byte> results);

} // namespace jcl::offload
