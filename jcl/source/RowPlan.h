#pragma once

#include <jcl/ElementType.h>
#include <jcl/Operator.h>
#include <jcl/protocol/Reducing.h>

#include <string>

namespace jcl::source {

/// A `reduce` argument that has been checked against its buffer.
struct ObjectSpec {
    std::size_t argument;
    Scalar scalar;             ///< The type of the buffer's elements.
    std::uint64_t resultBytes; ///< The size of one slot in the buffer.
    std::uint64_t slots;
    Operator op;
    std::string function; ///< If not empty, it takes the place of `op`.
    std::string identity; ///< The bytes of that function's identity.
    bool widens = false;  ///< It sums floats into a buffer of doubles.

    auto operator<=>(const ObjectSpec&) const = default; // NOLINT(modernize-use-nullptr): a false alarm
};

/// Everything that a generated program depends on, besides the user's program.
struct ReductionSpec {
    std::string function; ///< The element function. Empty if the kernel is the user's own.
    std::vector<ObjectSpec> objects;
    std::vector<std::uint64_t> cachedBytes; ///< The size of the buffer of each `jcl_cached` parameter.
    bool repeatable = false;
    bool doubles = true;                   ///< All the devices have doubles.
    bool longAtomics = true;               ///< All the devices but CPUs have 64-bit atomics.
    std::uint64_t localBytes = UINT64_MAX; ///< The least local memory of any device but a CPU.

    auto operator<=>(const ReductionSpec&) const = default; // NOLINT(modernize-use-nullptr): a false alarm
};

/// How one object is kept while values are folded in. kernels/reduction.cl has the values of the enums.
struct ObjectPlan {
    enum class Kind : std::uint8_t { Number, Pair, Indexed, Custom };
    enum class Tier : std::uint8_t { Private, Local, LocalDigits, Row };

    Kind kind;
    Scalar kept; ///< For `Number`, the type of a slot.
    std::uint64_t slotBytes;
    bool exact;              ///< The order of the values makes no difference.
    std::string_view atomic; ///< A macro of kernels/atomics.cl.
    bool sumsFloats = false;
    Tier tier = Tier::Row;
};

/// How all of a job's reduction objects are kept, in rows and in local and private memory.
struct RowPlan {
    explicit RowPlan(const ReductionSpec& spec);

    std::vector<ObjectPlan> objects;
    protocol::Reducing reducing;   ///< Its buffer ids are not set.
    std::uint64_t lanes = 1;       ///< A CPU's copies of a private object.
    std::uint64_t copies = 1;      ///< A work-group's copies of a local object.
    std::uint64_t locks = 1;       ///< The locks of a work-group.
    std::uint64_t treeBytes = 128; ///< The local memory in which a work-group merges its private copies.
    std::uint64_t unrolled = 1;    ///< The elements that a GPU's work-item takes at a time.

    bool caches = false; ///< A GPU copies the `jcl_cached` parameters to local memory.

private:
    void placePrivately(const ReductionSpec& spec);
    void placeLocally(const ReductionSpec& spec);
};

} // namespace jcl::source
