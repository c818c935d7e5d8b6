#pragma once

#include <jcl/ElementType.h>
#include <jcl/Operator.h>
#include <jcl/protocol/Reducing.h>

#include <string>

namespace jcl::source {

/// A `reduce` argument that suits its buffer.
struct ObjectTerms {
    std::size_t argument;
    Scalar scalar;             ///< Of the buffer.
    std::uint64_t resultBytes; ///< Of one slot in the buffer.
    std::uint64_t slots;
    Operator op;
    std::string function; ///< If not empty, it takes the place of `op`.
    std::string identity; ///< Of that function.
    bool widens = false;  ///< It sums floats into a buffer of doubles.

    auto operator<=>(const ObjectTerms&) const = default; // NOLINT(modernize-use-nullptr): a false alarm
};

/// All that a generated program depends on, besides the user's.
struct ReductionTerms {
    std::string function; ///< For each element. Empty where the kernel is the user's own.
    std::vector<ObjectTerms> objects;
    std::vector<std::uint64_t> cachedBytes; ///< Of the buffer of each `jcl_cached` parameter.
    bool repeatable = false;
    bool doubles = true;                   ///< On all the devices.
    bool longAtomics = true;               ///< On all but the CPUs.
    std::uint64_t localBytes = UINT64_MAX; ///< Likewise.

    auto operator<=>(const ReductionTerms&) const = default; // NOLINT(modernize-use-nullptr): a false alarm
};

/// How one object is kept while values are folded in. kernels/reduction.cl has the values of the enums.
struct ObjectPlan {
    enum class Kind : std::uint8_t { Number, Pair, Indexed, Custom };
    enum class Home : std::uint8_t { Private, Local, LocalDigits, Row };

    Kind kind;
    Scalar kept; ///< Of a number.
    std::uint64_t slotBytes;
    bool exact;              ///< The order of the values makes no difference.
    std::string_view atomic; ///< A macro of kernels/atomics.cl.
    bool sumsFloats = false;
    Home home = Home::Row;
};

/// How all of them are.
struct RowPlan {
    explicit RowPlan(const ReductionTerms& terms);

    std::vector<ObjectPlan> objects;
    protocol::Reducing reducing;   ///< Without its buffers.
    std::uint64_t lanes = 1;       ///< A CPU's copies of a private object.
    std::uint64_t copies = 1;      ///< A work-group's copies of a local object.
    std::uint64_t locks = 1;       ///< Of a work-group.
    std::uint64_t treeBytes = 128; ///< Of local memory, in which a work-group merges its private copies.
    std::uint64_t unrolled = 1;    ///< The elements that a GPU's work-item takes at a time.

    bool caches = false; ///< A GPU copies the `jcl_cached` parameters to local memory.

private:
    void placePrivately(const ReductionTerms& terms);
    void placeLocally(const ReductionTerms& terms);
};

} // namespace jcl::source
