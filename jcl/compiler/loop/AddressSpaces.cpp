// The part of Writer that infers each pointer's address space, which OpenCL C needs and C does not state.

#include <jcl/compiler/loop/Writer.h>

namespace jcl::compiler {

AddressSpace Writer::commonSpaceOf(const std::vector<AstNode>& pointers) {
    AddressSpace found = AddressSpace::Any;
    for (const AstNode& pointer : pointers) {
        const AddressSpace space = pointsInto(pointer);
        if (space != AddressSpace::Any && found != AddressSpace::Any && space != found)
            pointer.reject(
                "one pointer cannot stand for two kinds of memory on a device: mapped arrays, the loop's own "
                "variables, and constant tables");
        found = space == AddressSpace::Any ? found : space;
    }
    return found;
}

AddressSpace Writer::targetOf(const AstNode& variable) {
    if (const auto binding = _bindings.find(variable); binding != _bindings.end() && binding->second.target)
        return *binding->second.target;
    if (!_tracing.insert(variable).second)
        return AddressSpace::Any;
    std::vector<AstNode> values;
    if (const auto first = _body.contains(variable) ? variable.initializer() : std::nullopt)
        values.push_back(*first);
    for (const AstNode& node : _body.subtree()) {
        if (node.is(CXCursor_BinaryOperator) && node.child(0).refersTo(variable) && node.op() == "=")
            values.push_back(node.child(1));
    }
    const AddressSpace space = commonSpaceOf(values);
    _tracing.erase(variable);
    return space;
}

AddressSpace Writer::addressSpaceOf(const AstNode& lvalue) {
    const AstNode node = lvalue.stripped();
    if (_preamble.members.contains({node.begin(), node.end()}))
        return AddressSpace::Global;
    if (node.is(CXCursor_DeclRefExpr)) {
        if (const auto binding = _bindings.find(node.declaration()); binding != _bindings.end())
            return binding->second.space;
        return clang_Cursor_hasVarDeclGlobalStorage(node.declaration().cursor()) == 1 ? AddressSpace::Constant
                                                                                      : AddressSpace::Private;
    }
    if (!node.is(CXCursor_MemberRefExpr) && !node.is(CXCursor_ArraySubscriptExpr) &&
        !(node.is(CXCursor_UnaryOperator) && node.op() == "*"))
        return AddressSpace::Private;
    for (const AstNode& part : node.children()) {
        if (isAddress(part.type()))
            return pointsInto(part);
    }
    return addressSpaceOf(node.child(0));
}

AddressSpace Writer::pointsInto(const AstNode& pointer) {
    const AstNode node = pointer.stripped();
    const std::vector<AstNode> parts = node.children();
    if (!isAddress(node.type())) {
        if (const auto literal = literalOf(node); literal != "0" && !(literal && literal->ends_with(")0UL)")))
            node.reject("an address is another on each device, so a number cannot become one");
        return AddressSpace::Any;
    }
    if (node.is(CXCursor_DeclRefExpr) && (!isArray(node.type()) || node.declaration().is(CXCursor_ParmDecl)))
        return targetOf(node.declaration());
    if (node.is(CXCursor_ConditionalOperator))
        return commonSpaceOf({parts[1], parts[2]});
    if (node.is(CXCursor_CStyleCastExpr) || node.op() == ",")
        return pointsInto(parts.back());
    if (node.is(CXCursor_CallExpr)) {
        const std::optional<AstNode> definition = node.declaration().definition();
        return definition && definition->is(CXCursor_FunctionDecl) ? function(node, *definition).result.value()
                                                                   : AddressSpace::Private;
    }
    if (node.op() == "&")
        return addressSpaceOf(parts[0]);
    if (node.op().empty() || node.op() == "*") // an array
        return addressSpaceOf(node);
    return pointsInto(isAddress(parts[0].type()) ? parts[0] : parts[1]);
}

} // namespace jcl::compiler
