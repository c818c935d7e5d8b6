// OpenCL C has each pointer say into which memory it points. C does not, so that is traced.

#include <jcl/compiler/loop/Writer.h>

namespace jcl::compiler {

Region Writer::common(const std::vector<Syntax>& pointers) {
    Region found = Region::Any;
    for (const Syntax& pointer : pointers) {
        const Region region = pointsInto(pointer);
        if (region != Region::Any && found != Region::Any && region != found)
            pointer.reject(
                "one pointer cannot stand for two kinds of memory on a device: mapped arrays, the loop's own "
                "variables, and constant tables");
        found = region == Region::Any ? found : region;
    }
    return found;
}

Region Writer::targetOf(const Syntax& variable) {
    if (const auto binding = _bindings.find(variable); binding != _bindings.end() && binding->second.target)
        return *binding->second.target;
    if (!_tracing.insert(variable).second)
        return Region::Any;
    std::vector<Syntax> values;
    if (const auto first = _body.contains(variable) ? variable.initializer() : std::nullopt)
        values.push_back(*first);
    for (const Syntax& node : _body.all()) {
        if (node.is(CXCursor_BinaryOperator) && node.child(0).names(variable) && node.op() == "=")
            values.push_back(node.child(1));
    }
    const Region region = common(values);
    _tracing.erase(variable);
    return region;
}

Region Writer::regionOf(const Syntax& lvalue) {
    const Syntax node = lvalue.bare();
    if (_library.members.contains({node.begin(), node.end()}))
        return Region::Global;
    if (node.is(CXCursor_DeclRefExpr)) {
        if (const auto binding = _bindings.find(node.declaration()); binding != _bindings.end())
            return binding->second.region;
        return clang_Cursor_hasVarDeclGlobalStorage(node.declaration().cursor()) == 1 ? Region::Constant
                                                                                      : Region::Private;
    }
    if (!node.is(CXCursor_MemberRefExpr) && !node.is(CXCursor_ArraySubscriptExpr) &&
        !(node.is(CXCursor_UnaryOperator) && node.op() == "*"))
        return Region::Private;
    for (const Syntax& part : node.children()) {
        if (isAddress(part.type()))
            return pointsInto(part);
    }
    return regionOf(node.child(0));
}

Region Writer::pointsInto(const Syntax& pointer) {
    const Syntax node = pointer.bare();
    const std::vector<Syntax> parts = node.children();
    if (!isAddress(node.type())) {
        if (const auto literal = literalOf(node); literal != "0" && !(literal && literal->ends_with(")0UL)")))
            node.reject("an address is another on each device, so a number cannot become one");
        return Region::Any;
    }
    if (node.is(CXCursor_DeclRefExpr) && (!isArray(node.type()) || node.declaration().is(CXCursor_ParmDecl)))
        return targetOf(node.declaration());
    if (node.is(CXCursor_ConditionalOperator))
        return common({parts[1], parts[2]});
    if (node.is(CXCursor_CStyleCastExpr) || node.op() == ",")
        return pointsInto(parts.back());
    if (node.is(CXCursor_CallExpr)) {
        const std::optional<Syntax> definition = node.declaration().definition();
        return definition && definition->is(CXCursor_FunctionDecl) ? function(node, *definition).result.value()
                                                                   : Region::Private;
    }
    if (node.op() == "&")
        return regionOf(parts[0]);
    if (node.op().empty() || node.op() == "*") // an array
        return regionOf(node);
    return pointsInto(isAddress(parts[0].type()) ? parts[0] : parts[1]);
}

} // namespace jcl::compiler
