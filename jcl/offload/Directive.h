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

/// The routines of OpenMP that the library replaces. Its own have the prefix before their names.
inline constexpr std::array replacedRoutines{"omp_get_num_devices",  "omp_get_initial_device", "omp_get_device_num",
                                             "omp_target_alloc",     "omp_target_free",        "omp_target_memcpy",
                                             "omp_target_is_present"};
inline constexpr std::string_view routinePrefix = "jclOffload_";

enum class Combiner : std::uint8_t { Sum, Product, Min, Max, BitAnd, BitOr, BitXor, And, Or };

struct Item {
    enum class Role : std::uint8_t {
        Map,
        Value,     ///< One parameter of the kernel.
        Size,      ///< One: the number of its bytes.
        Pointer,   ///< Two: a buffer, and the distance from its start to the base. Unless empty, its bytes are mapped
                   ///< anyhow.
        Reduction, ///< Two: an object, and the elements from the base to its first slot.
        Copy,      ///< Two, as for a pointer. The buffer has the host's bytes, whatever is mapped, and is then dropped.
        Chunk,     ///< One: how many iterations in a row each work-item runs.
        Counter ///< None. The nth is the nth loop's variable, which gets its value after the loop unless it is empty.
    };
    enum class Motion : std::uint8_t { Alloc, To, From, ToFrom, Delete };

    std::string name;
    Role role = Role::Map;
    Motion motion = Motion::ToFrom;
    bool always = false;
    Scalar scalar = Scalar::Opaque;
    Combiner combiner = Combiner::Sum;
    bool written = false; ///< Of a pointer: the kernel may write through it.
    /// The kernel takes a number from the macro `macroFor`, if that is defined: a value itself, a reduction's elements
    /// before its first slot, or a pointer's distance modulo `vectorBytes`.
    bool fixable = false;

    static constexpr std::uint64_t vectorBytes = 16; ///< Of a GPU's widest load.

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

struct Directive {
    /// A `Loop` with no loops is one work-item. `Declare` maps its items for good.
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
    std::string summary = {}; ///< Of that, encoded, with the lines of `file`.

    [[nodiscard]] std::string kernel() const { return "line" + std::to_string(line); }

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive.enumeration(kind, Kind::Declare);
        archive & file & line & items & loops & source & options & summary;
    }
};

inline std::string macroFor(std::size_t item) {
    return "ITEM" + std::to_string(item);
}
/// The source has this function for a reduction whose combiner is no `jcl::Operator`.
inline std::string combinerFor(std::size_t item) {
    return "combine" + std::to_string(item);
}

std::string encoded(const Directive& directive);
/// None if the bytes are damaged, or of a later version.
std::optional<Directive> directiveIn(std::string_view bytes);

} // namespace jcl::offload
