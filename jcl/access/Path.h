#pragma once

#include <jcl/access/Polyhedron.h>
#include <jcl/access/Summary.h>
#include <jcl/protocol/KernelCall.h>

#include <chrono>
#include <functional>
#include <map>
#include <set>

namespace jcl::access {

using Deadline = std::optional<std::chrono::steady_clock::time_point>;

/// Thrown by an inference that has passed its deadline.
struct TimedOut {};

/// How far a node's bits are mixed. Following the rounds of a hash takes long, and tells nothing of its result.
struct Mixing {
    unsigned depth = 0;       ///< The most `BitOr` and `BitXor` nodes that lie on one way to it.
    bool isScrambled = false; ///< It is taken to have any value.
};

/// A kernel in one launch, and what has been proved of its loops so far.
struct LaunchContext {
    const KernelSummary& kernel;
    const protocol::KernelCall& call;
    std::map<LoopId, Bounds> counters = {};
    std::map<NodeId, Bounds> carried = {};
    std::set<const Access*> mayOverrun = {};            ///< May leave their buffers, at offsets that no data decides.
    bool guessing = false;                              ///< Assume that no number wraps around.
    std::int64_t budget = 400000;                       ///< The nodes that may still be evaluated.
    protocol::Interval steps = {0, call.range.steps()}; ///< The part of the launch that is examined, in whole groups.
    /// If set, bounds the integers of so many bits at those offsets from a parameter. Empty bounds say nothing.
    std::function<Bounds(std::size_t parameter, Bounds offsets, unsigned bits)> valuesAt = {};
    Deadline deadline = {};
    std::map<const Node*, Mixing> mixings = {};
};

/// One choice for every branch in some expressions. On a path, each expression is linear in ids and other variables.
class Path {
public:
    /// What a variable stands for, from the best known to the least known.
    enum class Origin : std::uint8_t { Id, Counter, Derived, Data, Wrapped };

    /// The first variables, two for each dimension: the global id or the group id, and then the local id.
    static constexpr std::size_t idVariables = 6;

    /// Calls `visit` for each path. Given the same answers, `visit` must make the same calls, and it must ignore all
    /// answers once the path `isDead`. A call of `restart` means: forget the paths so far. Returns false, with the work
    /// unfinished, if there are too many paths.
    static bool explore(LaunchContext& launch, const std::function<void(Path&)>& visit,
                        const std::function<void()>& restart);

    /// Keeps the points at which the condition's value is `truth`.
    void assume(NodeId id, bool truth = true);
    /// The node's value as a signed or unsigned number.
    Affine read(NodeId id, bool isSigned = true, bool maySplit = false);
    Affine counter(LoopId loop);
    /// Makes an unknown node a new variable, which takes all the values within the bounds.
    Variable bind(NodeId id, Bounds bounds);
    /// Whether the path has depended on an id, or on the counter of that loop or of one around it.
    [[nodiscard]] bool varies(LoopId loop) const;

    /// Keeps the points at which the variable has that value.
    void fix(Variable variable, Int value);
    /// Forks the path for each value of the variable, and returns this path's value.
    Int enumerate(Variable variable);

    [[nodiscard]] const Polyhedron& points() const { return _points; }
    [[nodiscard]] bool isDead() const { return _dead || _points.isPlainlyEmpty(); }
    /// Whether every point within the variables' bounds really occurs, in the body of that loop.
    [[nodiscard]] bool isExact(LoopId loop) const;

    /// The variable that counts the steps from 0, `unit()` at a time.
    [[nodiscard]] Variable step() const { return _step; }
    [[nodiscard]] std::uint64_t unit() const;
    /// About how much the form grows with `step()`, as a fraction.
    [[nodiscard]] std::pair<Int, Int> slopeOf(const Affine& form) const;
    [[nodiscard]] Origin originOf(const Affine& form) const;

private:
    struct Decision {
        unsigned taken;
        unsigned count;
    };
    struct Meaning {
        Origin origin;
        long double slope = 0;
        Int divisor = 1; // of the slope
    };

    Path(LaunchContext& launch, std::vector<Decision>& decisions, bool grouped);

    unsigned choose(unsigned count);
    Affine fresh(Bounds bounds, Meaning meaning);
    Affine anyOf(unsigned bits, bool isSigned, Origin origin);
    [[nodiscard]] Bounds boundsOf(const Affine& form);
    [[nodiscard]] bool liesIn(const Affine& form, Bounds bounds);

    void compare(const Node& node, bool truth);
    Affine valueOf(NodeId id);
    Affine evaluate(NodeId id);
    [[nodiscard]] Affine argument(const Node& node) const;
    Affine workItem(const Node& node);
    Affine lookUp(const Node& node);
    Affine load(const Node& node);

    // In Arithmetic.cpp.
    Affine calculate(const Node& node);
    Affine fitted(std::optional<Affine> form, unsigned bits);
    Affine multiply(const Node& node);
    Affine divide(const Node& node);
    Affine shift(const Node& node);
    Affine bitAnd(const Node& node);
    Affine bitOrXor(const Node& node);
    Affine quotient(const Affine& dividend, Int divisor);

    LaunchContext& _launch;
    std::vector<Decision>& _decisions;
    std::size_t _decided = 0;
    const bool _grouped; // the id variables are group ids and local ids, not global ids
    bool _needsGroups = false;
    bool _usesIds = false;
    bool _dead = false;
    bool _guarded = true; // no condition was ignored

    Polyhedron _points;
    std::vector<Meaning> _meanings;
    Variable _step = 0;
    std::map<NodeId, Affine> _values; // each is exact modulo 2 to the power of its node's bits
    std::map<NodeId, bool> _truths;
    std::map<LoopId, Affine> _counters;
    std::vector<std::tuple<Affine, Int, Affine>> _quotients;
};

/// The range of an integer type.
inline Bounds boundsOfType(unsigned bits, bool isSigned) {
    const Int period = Int{1} << bits;
    return isSigned ? Bounds{-period / 2, (period / 2) - 1} : Bounds{0, period - 1};
}

/// The number of that type that has the same low bits.
inline Int wrapped(Int number, unsigned bits, bool isSigned) {
    const Bounds type = boundsOfType(bits, isSigned);
    return ((number - type.least) & (type.most - type.least)) + type.least;
}

} // namespace jcl::access
