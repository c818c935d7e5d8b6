#pragma once

#include <jcl/protocol/Merging.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// What jclc finds in a program, for any launch. Each offset and condition is an expression, in a list of nodes.
// Programs that jclc has compiled hold a summary, so this is a stored format.

namespace jcl::access {

using NodeId = std::uint32_t;
using LoopId = std::uint32_t;
inline constexpr LoopId noLoop = UINT32_MAX;

/// The size of every buffer in a launch that is only explained.
inline constexpr std::uint64_t unknownBufferBytes = std::uint64_t{1} << 48;

/// The operation of a node. Numbers wrap around at their node's width. A node of one bit is a condition.
enum class Op : std::uint8_t {
    Constant,
    Argument, ///< `value` is the parameter times 2^32, plus a byte within it.
    Unknown,  ///< Any value, but the same wherever it is used. `value` tells it from others.
    Counter,  ///< The iterations that the loop `value` has finished.
    Carried,  ///< The first operand on entering the loop `value`; then the second's value in the previous iteration.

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
    Choice, ///< The second operand, where the first holds, or the fourth, where the third does. Both may.
    Lookup, ///< The integer in the table `value`, at the byte that the operand gives.
    Load, ///< The integer in a buffer, at that byte. `value` is its parameter times 2^32, plus a tag as for `Unknown`.
    AnyRound ///< The counter of a loop in any of its iterations. `value` is the loop, plus a tag times 2^32.
};

/// One operation in an expression. Its operands are other nodes of the same kernel.
struct Node {
    Op op = Op::Constant;
    std::uint8_t bits = 0;
    bool isSigned = false; ///< Whether the operands are read as signed.
    std::uint64_t value = 0;
    std::array<NodeId, 4> operands{};

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive.enumeration(op, Op::AnyRound);
        archive & bits & isSigned & value & operands;
    }
};

/// The first two nodes of every kernel.
inline constexpr NodeId never = 0;
inline constexpr NodeId always = 1;

/// A loop of a kernel. In the list, it comes after the loops that enclose or precede it.
struct Loop {
    LoopId parent = noLoop;
    NodeId repeats = always; ///< Holds in each iteration but the last.
    bool plain = false;      ///< The loop exits only at its top.

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & parent & repeats & plain;
    }
};

/// One read, write or atomic operation through a kernel's parameter.
struct Access {
    enum class Kind : std::uint8_t { Read, Write, Atomic };

    Kind kind = Kind::Read;
    std::uint32_t parameter = 0;
    NodeId offset = 0; ///< In bytes.
    std::uint64_t size = 1;
    NodeId condition = always; ///< Holds whenever the access happens.
    LoopId loop = noLoop;      ///< The innermost loop around the access.
    std::uint32_t line = 0;
    std::uint8_t width = 0;     ///< Of the numbers that a write stores. 0 if unknown, which rules out merging.
    std::uint8_t alignment = 1; ///< At most 16.
    protocol::Combiner combiner = protocol::Combiner::None; ///< Of an atomic that only combines, or hands out tickets.
    bool polls = false;                                     ///< A read that could be waiting for another work-group.
    NodeId ticket = never; ///< Of an atomic that numbers the entries of lists, its result. Its writes have the same.

    template <class Archive> void serializeBeforeFormat3(Archive& archive) {
        archive.enumeration(kind, Kind::Atomic);
        archive & parameter & offset & size & condition & loop & line;
    }
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        serializeBeforeFormat3(archive);
        archive.enumeration(combiner, protocol::Combiner::Xor);
        archive & width & alignment & polls & ticket;
    }
};

/// Why nothing is known about a kernel or a program.
struct WhyUnknown {
    std::uint32_t line = 0; ///< 0 if no single line is the cause.
    std::string reason;     ///< Empty if the summary is valid.

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & line & reason; }
};

/// The accesses of a kernel, or of a reduction's element function, whose index is the global id and not a parameter.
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
    std::vector<std::string> tables = {}; ///< The bytes of constant arrays.

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & name & parameters & nodes & loops & accesses & whyUnknown & tables;
    }
};

/// A write that depends on what an atomic on a buffer returns: by its offset or, in another buffer, also by its value
/// or by whether it happens. That buffer cannot be a reduction object, since each copy would return other values.
struct ResultUse {
    std::string kernel;
    std::uint32_t parameter = 0;
    std::uint32_t line = 0;

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & kernel & parameter & line;
    }
};

/// The summaries of all the kernels in one reading of a program.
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
