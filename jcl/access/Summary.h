#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// What jclc finds in a program, for any launch. Each place and condition is an expression, in a list of nodes.
// Programs that jclc has compiled hold one, so its form is a stored format.

namespace jcl::access {

using NodeId = std::uint32_t;
using LoopId = std::uint32_t;
inline constexpr LoopId noLoop = UINT32_MAX;

/// Numbers wrap around at their node's width. A node of one bit is a condition.
enum class Op : std::uint8_t {
    Constant,
    Argument, ///< `value` is the parameter times 2^32, plus a byte within it.
    Unknown,  ///< Any value, but the same wherever it is used. `value` tells it from others.
    Counter,  ///< The rounds that the loop `value` has finished.
    Carried,  ///< The first operand on entering the loop `value`; then what the second was in the round before.

    // The work-item functions. `value` is the dimension.
    GlobalId,
    LocalId,
    GroupId,
    GlobalSize,
    LocalSize,
    Groups,
    GlobalOffset,
    Dimensions,

    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitOr,
    BitXor,
    Resize,
    Less,
    Equal,
    Not,
    Both,
    Choice ///< The second operand, where the first holds, or the fourth, where the third does. Both may.
};

struct Node {
    Op op = Op::Constant;
    std::uint8_t bits = 0;
    bool isSigned = false; ///< How it reads its operands.
    std::uint64_t value = 0;
    std::array<NodeId, 4> operands{};

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive.enumeration(op, Op::Choice);
        archive & bits & isSigned & value & operands;
    }
};

/// The first two nodes of every kernel.
inline constexpr NodeId never = 0;
inline constexpr NodeId always = 1;

/// A loop comes after those around it and before it.
struct Loop {
    LoopId parent = noLoop;
    NodeId repeats = always; ///< Holds in each round but the last.
    bool plain = false;      ///< It ends only at its top.

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & parent & repeats & plain;
    }
};

struct Access {
    enum class Kind : std::uint8_t { Read, Write, Atomic };

    Kind kind = Kind::Read;
    std::uint32_t parameter = 0;
    NodeId offset = 0; ///< In bytes.
    std::uint64_t size = 1;
    NodeId condition = always; ///< Holds whenever it happens.
    LoopId loop = noLoop;      ///< The innermost in whose body it lies.
    std::uint32_t line = 0;

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive.enumeration(kind, Kind::Atomic);
        archive & parameter & offset & size & condition & loop & line;
    }
};

/// Why nothing is known.
struct WhyUnknown {
    std::uint32_t line = 0; ///< 0 if none is to blame.
    std::string reason;     ///< Empty if there is no doubt.

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & line & reason; }
};

/// A kernel, or the function of a reduction, whose index is then the global id and no parameter.
struct KernelSummary {
    struct Parameter {
        std::string name;
        bool isBuffer = false;

        template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & name & isBuffer; }
    };

    std::string name;
    std::vector<Parameter> parameters;
    std::vector<Node> nodes;
    std::vector<Loop> loops;
    std::vector<Access> accesses;
    WhyUnknown whyUnknown;

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & name & parameters & nodes & loops & accesses & whyUnknown;
    }
};

/// A write that depends on what an atomic on a buffer returns: by its place or, in another buffer, also by its value or
/// by whether it happens. The buffer can then be no reduction object, whose copies return other values.
struct ResultUse {
    std::string kernel;
    std::uint32_t parameter = 0;
    std::uint32_t line = 0;

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & kernel & parameter & line;
    }
};

struct Summary {
    std::vector<KernelSummary> kernels;
    WhyUnknown whyUnknown;
    std::vector<ResultUse> resultUses = {};

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & kernels & whyUnknown & resultUses;
    }
};

std::string encoded(const Summary& summary);

/// None if the bytes are damaged, or of a later version.
std::optional<Summary> decoded(std::string_view bytes);

} // namespace jcl::access
