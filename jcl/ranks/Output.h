#pragma once

#include <string_view>

namespace jcl::ranks {

/// Keeps what the program writes to standard error from now on. `users` is the descriptor of the real one.
void hideErrors(int users);

/// Writes to the user's standard error, from any rank. What the program has lately written there unseen comes first.
void complain(std::string_view text);

} // namespace jcl::ranks
