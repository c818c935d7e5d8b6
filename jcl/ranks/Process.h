#pragma once

#include <dlfcn.h>

#include <cstdint>
#include <string_view>

namespace jcl::ranks {

/// Who has called a function of the C library.
enum class Caller : std::uint8_t {
    Other,       ///< JCL, MPI, a driver, or a process that is not replicated.
    MainThread,  ///< The program's main thread, which is assumed to make the same calls on every rank.
    OtherThread, ///< Another thread of the program, whose calls come in no fixed order.
};

Caller caller();

/// Whether the caller is JCL, MPI or a driver, in a replicated program.
bool isUnreplicated();

/// Whether this is the first rank, the only one whose writes reach real files.
bool isFirstRank();

} // namespace jcl::ranks

/// The C library's own function of that name.
#define JCL_REAL(name)                                                                                                 \
    ([] {                                                                                                              \
        static const auto real = reinterpret_cast<decltype(&::name)>(dlsym(RTLD_NEXT, #name));                         \
        return real;                                                                                                   \
    }())

/// Marks a definition that replaces the C library's function.
#define JCL_INSTEAD extern "C" [[gnu::visibility("default")]]
