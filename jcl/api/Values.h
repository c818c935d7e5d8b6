#pragma once

#include <jcl/api/Internals.h>

// The functions that check throw ArgumentError with only the reason; the caller names the argument.

namespace jcl::detail {

std::string nameOf(ElementType type);

/// One element's value, for a message.
std::string textOf(ElementType type, const std::byte* element);

/// The bytes of a value or a literal, as the parameter takes them.
std::string valueFor(const protocol::Parameter& parameter, const Internals::ArgumentState& argument);

/// Checks that a pointer parameter can point to such elements.
void checkElements(const protocol::Parameter& parameter, ElementType elements);

} // namespace jcl::detail
