#pragma once

#include <memory>
#include <span>

namespace jcl::system {

/// While the result lives, a forked child gets its own copy of the pages of these shared bytes, as it does of private
/// memory. The bytes must stay mapped for as long.
[[nodiscard]] std::shared_ptr<void> copyOnFork(std::span<std::byte> bytes);

} // namespace jcl::system
