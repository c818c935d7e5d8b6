#include <jcl/compiler/kernel/Formula.h>

#include <jcl/access/Path.h>

#include <fmt/core.h>

namespace jcl::compiler {
namespace {

using access::Node;
using access::NodeId;
using access::Op;

class FormulaWriter {
public:
    explicit FormulaWriter(const access::KernelSummary& kernel) : _kernel(kernel) {}

    /// In parentheses, if its operator's precedence is below `binding`.
    std::string write(NodeId id, int binding = 0) {
        const Node& node = _kernel.nodes[id];
        const auto [first, second, third, fourth] = node.operands;
        if (--_left < 0)
            return "...";
        switch (node.op) {
        case Op::Constant:
            return fmt::format("{}", access::wrapped(node.value, node.bits, node.bits > 1));
        case Op::Argument: {
            const std::string& name = _kernel.parameters[node.value >> 32].name;
            return (node.value & UINT32_MAX) == 0 ? name : fmt::format("{}@{}", name, node.value & UINT32_MAX);
        }
        case Op::Unknown:
        case Op::Load:
            return "?";
        case Op::Lookup:
            return fmt::format("table({})", write(first));
        case Op::AnyRound:
            return fmt::format("anyRound{}", (node.value & UINT32_MAX) + 1);
        case Op::Counter:
            return fmt::format("round{}", node.value + 1);
        case Op::Carried:
            return fmt::format("varying({})", write(first));
        case Op::Dimensions:
            return "dimensions";
        case Op::Resize:
            return write(first, binding);
        case Op::Not:
            return negated(first, binding);
        case Op::Choice:
            return choice(node);
        default:
            break;
        }
        constexpr std::array functions{"id", "local", "group", "size", "localSize", "groups", "offset"};
        if (node.op < Op::Dimensions)
            return fmt::format("{}{}", functions.at(static_cast<int>(node.op) - static_cast<int>(Op::GlobalId)),
                               node.value);
        static const std::map<Op, std::pair<const char*, int>> signs{
            {Op::Add, {"+", 6}},       {Op::Subtract, {"-", 6}},   {Op::Multiply, {"*", 7}},    {Op::Divide, {"/", 7}},
            {Op::Remainder, {"%", 7}}, {Op::ShiftLeft, {"<<", 5}}, {Op::ShiftRight, {">>", 5}}, {Op::BitAnd, {"&", 2}},
            {Op::BitOr, {"|", 2}},     {Op::BitXor, {"^", 2}},     {Op::Less, {"<", 4}},        {Op::Equal, {"==", 3}},
            {Op::Both, {"&&", 1}}};
        return infix(node, signs.at(node.op).first, signs.at(node.op).second, binding);
    }

private:
    std::string infix(const Node& node, const char* sign, int own, int binding) {
        const std::string left = write(node.operands[0], own);
        const std::string text =
            fmt::format("{} {} {}", left, sign, write(node.operands[1], own + (node.op == Op::Both ? 0 : 1)));
        return own < binding ? "(" + text + ")" : text;
    }

    std::string negated(NodeId id, int binding) {
        const Node& node = _kernel.nodes[id];
        if (node.op == Op::Less || node.op == Op::Equal)
            return infix(node, node.op == Op::Less ? ">=" : "!=", 3, binding);
        if (node.op == Op::Not)
            return write(node.operands[0], binding);
        if (node.op != Op::Both)
            return node.op == Op::Unknown ? "?" : "!" + write(id, 8);
        const std::string left = negated(node.operands[0], 1);
        return fmt::format("({} || {})", left, negated(node.operands[1], 1));
    }

    std::string choice(const Node& node) {
        const auto [condition, then, other, otherwise] = node.operands;
        const Node& test = _kernel.nodes[condition];
        const bool extreme =
            test.op == Op::Less && std::minmax(test.operands[0], test.operands[1]) == std::minmax(then, otherwise);
        if (!extreme) {
            const std::array parts{write(condition), write(then), write(otherwise)};
            return fmt::format("(if {} then {} else {})", parts[0], parts[1], parts[2]);
        }
        const std::array parts{write(test.operands[0]), write(test.operands[1])};
        return fmt::format("{}({}, {})", then == test.operands[0] ? "min" : "max", parts[0], parts[1]);
    }

    const access::KernelSummary& _kernel;
    int _left = 80;
};

} // namespace

std::string formulaOf(const access::KernelSummary& kernel, NodeId id) {
    return FormulaWriter(kernel).write(id);
}

} // namespace jcl::compiler
