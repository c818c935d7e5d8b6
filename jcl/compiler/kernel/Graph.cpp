#include <jcl/compiler/kernel/Graph.h>

#include <jcl/access/Path.h>

#include <algorithm>

namespace jcl::compiler {

using access::always;
using access::never;

Graph::Graph(access::KernelSummary& kernel) : _nodes(kernel.nodes), _tables(kernel.tables) {
    constant(1, 0);
    constant(1, 1);
}

NodeId Graph::make(const access::Node& node) {
    constexpr unsigned maxDepth = 300;
    const auto key = std::tuple(node.op, unsigned{node.bits}, node.isSigned, node.value, node.operands);
    if (const auto found = _made.find(key); found != _made.end())
        return found->second;
    unsigned depth = 1;
    for (const NodeId operand : node.operands)
        depth = std::max(depth, operand < _depths.size() ? _depths[operand] + 1 : 1);
    if (depth > maxDepth)
        return _made[key] = unknown(node.bits);
    _nodes.push_back(node);
    _depths.push_back(depth);
    return _made[key] = static_cast<NodeId>(_nodes.size() - 1);
}

NodeId Graph::leaf(Op op, unsigned bits, std::uint64_t value) {
    return make({op, static_cast<std::uint8_t>(bits), false, value});
}

NodeId Graph::constant(unsigned bits, std::uint64_t value) {
    return leaf(Op::Constant, bits, static_cast<std::uint64_t>(access::wrapped(value, bits, false)));
}

bool Graph::isConstant(NodeId id, std::uint64_t value) const {
    return _nodes[id].op == Op::Constant && _nodes[id].value == value;
}

NodeId Graph::lookUp(const std::string& table, NodeId offset, unsigned bits) {
    const auto index = static_cast<std::size_t>(std::ranges::find(_tables, table) - _tables.begin());
    if (index == _tables.size())
        _tables.push_back(table);
    return make({Op::Lookup, static_cast<std::uint8_t>(bits), false, index, {offset}});
}

void Graph::moveToAnyRound(std::span<NodeId> ids) {
    std::map<NodeId, NodeId> moved{{never, never}};
    for (NodeId& id : ids)
        id = inAnyRound(id, moved);
}

NodeId Graph::inAnyRound(NodeId id, std::map<NodeId, NodeId>& moved) {
    if (const auto known = moved.find(id); known != moved.end())
        return known->second;
    access::Node node = _nodes[id];
    if (node.op == Op::Unknown || node.op == Op::Carried)
        return moved[id] = unknown(node.bits);
    if (node.op == Op::Counter || node.op == Op::AnyRound)
        return moved[id] = leaf(Op::AnyRound, node.bits, (_nodes.size() << 32) + (node.value & UINT32_MAX));
    for (NodeId& operand : node.operands)
        operand = inAnyRound(operand, moved);
    return moved[id] = node.op == Op::Load ? loaded(node.value >> 32, node.operands[0], node.bits) : make(node);
}

NodeId Graph::carried(access::LoopId loop, NodeId first) {
    _nodes.push_back({Op::Carried, _nodes[first].bits, false, loop, {first}});
    _depths.push_back(1);
    return static_cast<NodeId>(_nodes.size() - 1);
}

NodeId Graph::apply(Op op, NodeId left, NodeId right, bool isSigned) {
    const unsigned bits = _nodes[left].bits;
    if (bits == 1) {
        if (op == Op::BitAnd || op == Op::BitOr)
            return op == Op::BitAnd ? both(left, right) : either(left, right);
        if (op == Op::BitXor || op == Op::Equal)
            return select(op == Op::Equal ? right : negation(right), left, negation(left));
        return unknown(1);
    }
    if (op == Op::Add || op == Op::Multiply) {
        const std::uint64_t neutral = op == Op::Add ? 0 : 1;
        if (isConstant(left, neutral) || isConstant(right, neutral))
            return isConstant(left, neutral) ? right : left;
        if (const std::uint64_t one = _nodes[left].value, other = _nodes[right].value;
            _nodes[left].op == Op::Constant && _nodes[right].op == Op::Constant)
            return constant(bits, op == Op::Add ? one + other : one * other);
    }
    const bool compares = op == Op::Less || op == Op::Equal;
    return make({op, static_cast<std::uint8_t>(compares ? 1 : bits), isSigned, 0, {left, right}});
}

NodeId Graph::resize(NodeId id, unsigned bits, bool isSigned) {
    const access::Node node = _nodes[id];
    if (node.bits == bits)
        return id;
    if (node.op == Op::Constant)
        return constant(bits, static_cast<std::uint64_t>(access::wrapped(node.value, node.bits, isSigned)));
    if (node.bits == 1)
        return select(id, constant(bits, isSigned ? UINT64_MAX : 1), constant(bits, 0));
    if (bits == 1)
        return apply(Op::Less, constant(node.bits, 0), apply(Op::BitAnd, id, constant(node.bits, 1)));
    return make({Op::Resize, static_cast<std::uint8_t>(bits), isSigned && bits > node.bits, 0, {id}});
}

NodeId Graph::negation(NodeId condition) {
    if (condition == always || condition == never)
        return condition == always ? never : always;
    return _nodes[condition].op == Op::Not ? _nodes[condition].operands[0] : make({Op::Not, 1, false, 0, {condition}});
}

NodeId Graph::both(NodeId first, NodeId second) {
    if (first == always || second == never)
        return second;
    return second == always || first == never ? first : make({Op::Both, 1, false, 0, {first, second}});
}

NodeId Graph::either(NodeId first, NodeId second) {
    return negation(both(negation(first), negation(second)));
}

NodeId Graph::choice(NodeId firstCondition, NodeId first, NodeId secondCondition, NodeId second) {
    if (firstCondition == never || secondCondition == never)
        return firstCondition == never ? second : first;
    if (first == second)
        return first;
    return make({Op::Choice, _nodes[first].bits, false, 0, {firstCondition, first, secondCondition, second}});
}

} // namespace jcl::compiler
