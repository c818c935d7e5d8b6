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

/// Whether the caller is JCL, MPI or a driver, in a replicated program.
bool isAside();

/// Whether this is the first rank, whose writes count.
bool leads();

} // namespace jcl::ranks

/// The C library's own function of that name.
#define JCL_REAL(name)                                                                                                 \
    ([] {                                                                                                              \
        static const auto real = reinterpret_cast<decltype(&::name)>(dlsym(RTLD_NEXT, #name));                         \
        return real;                                                                                                   \
    }())

/// Takes that function's place.
#define JCL_INSTEAD extern "C" [[gnu::visibility("default")]]
