#pragma once

#include <jcl/Argument.h>
#include <jcl/offload/Directive.h>

namespace jcl::offload {

/// Of a number of that type.
ElementType typeOf(Scalar scalar);

/// The buffer as the object of that item of a directive.
Argument objectFor(const Item& item, std::size_t index, const AnyBuffer& buffer);

/// Combines each of the results with what the program's variable has held.
void combine(const Item& item, std::span<std::byte> held, std::span<const std::byte> results);

} // namespace jcl::offload
