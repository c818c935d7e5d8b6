#pragma once

#include <string_view>

namespace jcl::ranks {

/// Redirects standard error to an in-memory file. `users` is a descriptor for the user's real standard error.
void hideErrors(int users);

/// Writes to the user's standard error, from any rank, after the last 2,000 bytes that `hideErrors` has captured.
void complain(std::string_view text);

} // namespace jcl::ranks
