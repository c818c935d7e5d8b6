#pragma once

#include <dlfcn.h>

#include <string_view>

namespace jcl::ranks {

/// Who has called a function of the C library.
enum class Caller : std::uint8_t {
    Other,       ///< JCL, MPI, a driver, or a process that is not replicated.
    MainThread,  ///< The program's, which is taken to make the same calls on every rank.
    OtherThread, ///< Another of the program's, whose calls come in no fixed order.
};

Caller caller();

/// Whether this is the first rank, whose writes count.
bool leads();

/// Writes to the user's standard error, from any rank. What the program has lately written there unseen comes first.
void complain(std::string_view text);

} // namespace jcl::ranks

/// The C library's own function of that name.
#define JCL_REAL(name)                                                                                                 \
    ([] {                                                                                                              \
        static const auto real = reinterpret_cast<decltype(&::name)>(dlsym(RTLD_NEXT, #name));                         \
        return real;                                                                                                   \
    }())

/// Takes that function's place.
#define JCL_INSTEAD extern "C" [[gnu::visibility("default")]]
