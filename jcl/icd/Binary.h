#pragma once

#include <jcl/protocol/StoredProgram.h>

#include <memory>

namespace jcl::icd {

using Source = std::shared_ptr<const protocol::ProgramSource>;

/// Gives it its id and its traits.
Source finished(protocol::ProgramSource source);

/// Null if the bytes are no binary of the driver's, or are damaged.
Source sourceIn(std::string_view binary);

} // namespace jcl::icd
