#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace jcl::protocol {

using MacroNames = std::set<std::string>;

/// What a device's compiler expands some names to. An undefined name has no value, and a macro that takes arguments has
/// its own name as its value.
using Macros = std::map<std::string, std::optional<std::string>>;

/// A line for each macro: `NAME=EXPANSION`, or the name alone. Macros are sent and cached in this form.
std::string linesOf(const Macros& macros);
Macros macrosIn(std::string_view lines);

MacroNames namesOf(const Macros& macros);

} // namespace jcl::protocol
