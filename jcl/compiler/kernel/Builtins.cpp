// The part of Expressions for the results of OpenCL's built-in functions.

#include <jcl/compiler/kernel/Expressions.h>

namespace jcl::compiler {

NodeId Expressions::workItem(const Builtin& builtin, Value instruction, unsigned bits) {
    static const std::map<std::string_view, Op> functions{
        {"get_global_id", Op::GlobalId},   {"get_local_id", Op::LocalId},
        {"get_group_id", Op::GroupId},     {"get_global_size", Op::GlobalSize},
        {"get_local_size", Op::LocalSize}, {"get_enqueued_local_size", Op::LocalSize},
        {"get_num_groups", Op::Groups},    {"get_global_offset", Op::GlobalOffset}};
    if (builtin.name == "get_work_dim")
        return _graph.leaf(Op::Dimensions, bits);
    if (const bool global = builtin.name == "get_global_linear_id"; global || builtin.name == "get_local_linear_id") {
        NodeId sum = _graph.constant(bits, 0);
        for (const unsigned d : {2, 1, 0}) {
            NodeId id = _graph.leaf(global ? Op::GlobalId : Op::LocalId, bits, d);
            if (global)
                id = _graph.apply(Op::Subtract, id, _graph.leaf(Op::GlobalOffset, bits, d));
            const NodeId size = _graph.leaf(global ? Op::GlobalSize : Op::LocalSize, bits, d);
            sum = _graph.apply(Op::Add, _graph.apply(Op::Multiply, sum, size), id);
        }
        return sum;
    }
    const auto found = functions.find(builtin.name);
    if (found == functions.end())
        return _graph.unknown(bits);
    const access::Node dimension = _graph[nodeOf(LLVMGetOperand(instruction, 0))];
    return dimension.op == Op::Constant && dimension.value < 3 ? _graph.leaf(found->second, bits, dimension.value)
                                                               : _graph.unknown(bits);
}

NodeId Expressions::call(Value instruction, unsigned lane, unsigned bits) {
    const Builtin builtin(instruction);
    const std::string_view name = builtin.name;
    const bool isSigned = builtin.isSigned;
    if (!builtin.isOverloaded || isPointer(instruction))
        return _graph.unknown(bits);
    if (name.starts_with("get_"))
        return workItem(builtin, instruction, bits);
    const bool converts = name.starts_with("convert_") && name.find("_sat") == std::string_view::npos;
    const bool narrow = name == "mul24" || name == "mad24";
    const bool selects = name == "select" && lanesOf(LLVMTypeOf(instruction)) == 1;
    if ((!converts && !narrow && !selects && name != "min" && name != "max" && name != "clamp" && name != "abs") ||
        bitsOf(LLVMTypeOf(LLVMGetOperand(instruction, 0))) == 0)
        return _graph.unknown(bits);
    std::array<NodeId, 3> operands{};
    for (unsigned i = 0; i < LLVMGetNumArgOperands(instruction); ++i)
        operands.at(i) = nodeOf(LLVMGetOperand(instruction, i), lane);
    const auto [x, y, z] = operands;
    const NodeId zero = _graph.constant(bits, 0);
    if (converts)
        return _graph.resize(x, bits, isSigned);
    if (selects)
        return _graph.select(_graph.apply(Op::Equal, z, zero), x, y);
    if (name == "abs")
        return isSigned ? _graph.greatest(x, _graph.apply(Op::Subtract, zero, x), true) : x;
    if (name == "min" || name == "max")
        return name == "min" ? _graph.least(x, y, isSigned) : _graph.greatest(x, y, isSigned);
    if (name == "clamp")
        return _graph.least(_graph.greatest(x, y, isSigned), z, isSigned);

    const auto fits = [&](NodeId factor) { // beyond 24 bits the product is implementation-defined
        const NodeId shifted = _graph.apply(Op::Add, factor, _graph.constant(bits, isSigned ? 1 << 23 : 0));
        return _graph.apply(Op::Less, shifted, _graph.constant(bits, 1 << 24), false);
    };
    const std::array parts{fits(x), fits(y), _graph.apply(Op::Multiply, x, y), _graph.unknown(bits)};
    return _graph.apply(Op::Add, _graph.select(_graph.both(parts[0], parts[1]), parts[2], parts[3]),
                        name == "mad24" ? z : zero);
}

} // namespace jcl::compiler
