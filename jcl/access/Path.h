#pragma once

#include <jcl/access/Polyhedron.h>
#include <jcl/access/Summary.h>
#include <jcl/protocol/KernelCall.h>

#include <functional>
#include <map>
#include <set>

namespace jcl::access {

/// A kernel in one launch, and what has been proved of its loops so far.
struct LaunchContext {
    const KernelSummary& kernel;
    const protocol::KernelCall& call;
    std::map<LoopId, Bounds> counters = {};
    std::map<NodeId, Bounds> carried = {};
    std::set<const Access*> suspects = {}; ///< May reach outside their buffers, at places that no data decides.
    bool guessing = false;                 ///< No number is taken to wrap around.
    std::int64_t budget = 400000;          ///< The nodes that may still be evaluated.
};

/// One way through the cases of some expressions, on which each is a linear form of the ids and other variables.
class Path {
public:
    /// What a variable stands for. The later, the less is known.
    enum class Origin : std::uint8_t { Id, Counter, Derived, Data, Wrapped };

    /// The first variables: for each dimension the id, or that of the group, and then the id within the group.
    static constexpr std::size_t idVariables = 6;

    /// Calls `visit` for each path. It has to make the same calls each time, as far as their answers are the same, and
    /// must believe no answer once the path `isDead`. `restart` is told to forget the paths so far. Returns false, with
    /// the work unfinished, if there are too many.
    static bool explore(LaunchContext& launch, const std::function<void(Path&)>& visit,
                        const std::function<void()>& restart);

    /// Keeps the points at which the condition has that truth.
    void assume(NodeId id, bool truth = true);
    /// The node's value as a signed or unsigned number.
    Form read(NodeId id, bool isSigned = true, bool maySplit = false);
    Form counter(LoopId loop);
    /// Keeps the points at which the variable has that value.
    void fix(Variable variable, Int value);
    /// Goes on with each value of the variable in turn.
    Int enumerate(Variable variable);

    [[nodiscard]] const Polyhedron& points() const { return _points; }
    [[nodiscard]] bool isDead() const { return _dead || _points.isPlainlyEmpty(); }
    /// Whether each point within the variables' bounds really comes about, in the body of that loop.
    [[nodiscard]] bool isExact(LoopId loop) const;

    /// Counts the steps of the last dimension from 0, `unit()` at a time.
    [[nodiscard]] Variable step() const { return _step; }
    [[nodiscard]] std::uint64_t unit() const;
    /// About how much the form grows with `step()`, as a fraction.
    [[nodiscard]] std::pair<Int, Int> slopeOf(const Form& form) const;
    [[nodiscard]] Origin originOf(const Form& form) const;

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
    Form fresh(Bounds bounds, Meaning meaning);
    Form anyOf(unsigned bits, bool isSigned, Origin origin);
    [[nodiscard]] Bounds boundsOf(const Form& form);
    [[nodiscard]] bool liesIn(const Form& form, Bounds bounds);

    void compare(const Node& node, bool truth);
    Form valueOf(NodeId id);
    Form evaluate(NodeId id);
    [[nodiscard]] Form argument(const Node& node) const;
    Form workItem(const Node& node);

    // In Arithmetic.cpp.
    Form calculate(const Node& node);
    Form fitted(std::optional<Form> form, unsigned bits);
    Form multiply(const Node& node);
    Form divide(const Node& node);
    Form shift(const Node& node);
    Form mask(const Node& node);
    Form flip(const Node& node);
    Form quotient(const Form& dividend, Int divisor);

    LaunchContext& _launch;
    std::vector<Decision>& _decisions;
    std::size_t _decided = 0;
    const bool _grouped; // its ids are those of the group and within it, and not the global ones
    bool _needsGroups = false;
    bool _dead = false;
    bool _guarded = true; // no condition was passed over

    Polyhedron _points;
    std::vector<Meaning> _meanings;
    Variable _step = 0;
    std::map<NodeId, Form> _values; // each is right but for multiples of its node's period
    std::map<NodeId, bool> _truths;
    std::map<LoopId, Form> _counters;
    std::vector<std::tuple<Form, Int, Form>> _quotients;
};

/// The numbers of a type.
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
