#pragma once

#include <jcl/ElementType.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// What jclc leaves in a C program for each OpenMP directive. It is a stored format.

namespace jcl::offload {

/// The functions that such a program calls, as it declares them. Entry.cpp describes them.
inline constexpr const char* entryDeclarations =
    "void jclOffload(const char*, unsigned long, const void* const*, const long long*); "
    "int jclOffloadIsGrid(int, const char*); const void* jclOffloadView(const void*, unsigned long, const char*);";

/// The OpenMP routines that the library replaces. Each replacement's name begins with `routinePrefix`.
inline constexpr std::array replacedRoutines{"omp_get_num_devices",  "omp_get_initial_device", "omp_get_device_num",
                                             "omp_target_alloc",     "omp_target_free",        "omp_target_memcpy",
                                             "omp_target_is_present"};
inline constexpr std::string_view routinePrefix = "jclOffload_";

enum class Combiner : std::uint8_t { Sum, Product, Min, Max, BitAnd, BitOr, BitXor, And, Or };

/// One variable or array section of a directive. Its role says which parameters the kernel takes for it.
struct Item {
    enum class Role : std::uint8_t {
        Map,
        Value,     ///< One parameter of the kernel.
        Size,      ///< One parameter: the number of its bytes.
        Pointer,   ///< Two: a buffer, and the base's offset in it. Its bytes, if any, are mapped implicitly.
        Reduction, ///< Two: a reduction object, and the elements from the base to its first slot.
        Copy,      ///< Two, as for a pointer. The buffer is a temporary copy of the host's bytes, whatever is mapped.
        Chunk,     ///< One: how many consecutive iterations each work-item runs.
        Counter ///< None. The nth counter is the nth loop's variable, which is set after the loop unless it is empty.
    };
    enum class Motion : std::uint8_t { Alloc, To, From, ToFrom, Delete };

    std::string name;
    Role role = Role::Map;
    Motion motion = Motion::ToFrom;
    bool always = false;
    Scalar scalar = Scalar::Opaque;
    Combiner combiner = Combiner::Sum;
    bool written = false; ///< The kernel may write through the pointer.
    /// If the macro `macroFor` is defined, the kernel takes a number from it as a constant: a value itself, a
    /// reduction's elements before its first slot, or a pointer's offset modulo `vectorBytes`.
    bool fixable = false;

    static constexpr std::uint64_t vectorBytes = 16; ///< The size of a GPU's widest load.

    [[nodiscard]] bool goesTo() const { return motion == Motion::To || motion == Motion::ToFrom; }
    [[nodiscard]] bool comesBack() const { return motion == Motion::From || motion == Motion::ToFrom; }

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & name & always & written & fixable;
        archive.enumeration(role, Role::Counter);
        archive.enumeration(motion, Motion::Delete);
        archive.enumeration(scalar, Scalar::Double);
        archive.enumeration(combiner, Combiner::Or);
    }
};

/// One OpenMP directive: its items and, for a loop, the kernel.
struct Directive {
    /// A `Loop` with no loops is one work-item. `Declare` maps its items permanently.
    enum class Kind : std::uint8_t { Loop, Enter, Exit, Update, Declare };

    /// How a loop's variable compares with its bound while it runs.
    struct Loop {
        enum class Test : std::uint8_t { Below, UpTo, Above, DownTo, Unequal };
        Test test = Test::Below;

        template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
            archive.enumeration(test, Test::Unequal);
        }
    };

    Kind kind = Kind::Loop;
    std::string file;
    std::uint64_t line = 0;
    std::vector<Item> items = {};
    std::vector<Loop> loops = {}; ///< Outermost first. Each gives the kernel its first value, its step and its count.
    std::string source = {};      ///< OpenCL C. Its loops are unrolled if the macro UNROLL is 1.
    std::string options = {};
    std::string summary = {}; ///< The encoded summary of `source`, with the lines of `file`.

    [[nodiscard]] std::string kernel() const { return "line" + std::to_string(line); }

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive.enumeration(kind, Kind::Declare);
        archive & file & line & items & loops & source & options & summary;
    }
};

inline std::string macroFor(std::size_t item) {
    return "ITEM" + std::to_string(item);
}
/// The name of the function in the source that combines a reduction whose combiner is not a `jcl::Operator`.
inline std::string combinerFor(std::size_t item) {
    return "combine" + std::to_string(item);
}

std::string encoded(const Directive& directive);
/// None if the bytes are damaged, or of a later version.
std::optional<Directive> directiveIn(std::string_view bytes);

} // namespace jcl::offload
