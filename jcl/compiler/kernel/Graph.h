#pragma once

#include <jcl/access/Summary.h>

#include <map>
#include <span>

namespace jcl::compiler {

using access::NodeId;
using access::Op;

/// Builds a kernel's expression graph. Equal nodes are shared, and one that would be too deep to evaluate is unknown.
class Graph {
public:
    explicit Graph(access::KernelSummary& kernel);

    [[nodiscard]] const access::Node& operator[](NodeId id) const { return _nodes[id]; }

    NodeId leaf(Op op, unsigned bits, std::uint64_t value = 0);
    NodeId constant(unsigned bits, std::uint64_t value);
    NodeId unknown(unsigned bits) { return leaf(Op::Unknown, bits, _nodes.size()); }
    NodeId lookUp(const std::string& table, NodeId offset, unsigned bits);
    NodeId loaded(std::uint32_t parameter, NodeId offset, unsigned bits) {
        return make({Op::Load,
                     static_cast<std::uint8_t>(bits),
                     false,
                     (std::uint64_t{parameter} << 32) + _nodes.size(),
                     {offset}});
    }
    /// Replaces the nodes by their values in some other iteration of all loops, which is the same for all of them.
    void moveToAnyRound(std::span<NodeId> ids);

    /// A variable that a loop changes. `carry` must later give its value in the next iteration.
    NodeId carried(access::LoopId loop, NodeId first);
    void carry(NodeId id, NodeId next) { _nodes[id].operands[1] = next; }

    /// Any operator on two numbers of one width.
    NodeId apply(Op op, NodeId left, NodeId right, bool isSigned = true);
    /// Truncates or extends, also to and from the one bit of a condition.
    NodeId resize(NodeId id, unsigned bits, bool isSigned);

    NodeId negation(NodeId condition);
    NodeId both(NodeId first, NodeId second);
    NodeId either(NodeId first, NodeId second);
    NodeId choice(NodeId firstCondition, NodeId first, NodeId secondCondition, NodeId second);
    NodeId select(NodeId condition, NodeId then, NodeId otherwise) {
        return choice(condition, then, negation(condition), otherwise);
    }
    NodeId least(NodeId left, NodeId right, bool isSigned) {
        return select(apply(Op::Less, left, right, isSigned), left, right);
    }
    NodeId greatest(NodeId left, NodeId right, bool isSigned) {
        return select(apply(Op::Less, left, right, isSigned), right, left);
    }

private:
    NodeId make(const access::Node& node);
    NodeId inAnyRound(NodeId id, std::map<NodeId, NodeId>& moved);
    [[nodiscard]] bool isConstant(NodeId id, std::uint64_t value) const;

    std::vector<access::Node>& _nodes;
    std::vector<std::string>& _tables;
    std::vector<unsigned> _depths;
    std::map<std::tuple<Op, unsigned, bool, std::uint64_t, std::array<NodeId, 4>>, NodeId> _made;
};

} // namespace jcl::compiler
