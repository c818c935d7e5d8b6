#include <jcl/compiler/loop/Nest.h>

#include <jcl/compiler/loop/Types.h>

#include <fmt/core.h>

#include <algorithm>

namespace jcl::compiler {
namespace {

using Test = offload::Directive::Loop::Test;

/// The host's compiler has checked that the loop has OpenMP's canonical form.
Nest::Level levelOf(const AstNode& loop) {
    const auto [start, condition, advance] = loop.forClauses();
    const bool declares = start.value().is(CXCursor_DeclStmt);
    const AstNode variable = (declares ? start->child(0) : start->stripped().child(0).stripped()).declaration();
    if (scalarOf(variable.type()) == Scalar::Opaque)
        loop.reject("the loop's variable has to be an integer");

    static const std::map<std::string, std::pair<Test, Test>> tests{{"<", {Test::Below, Test::Above}},
                                                                    {"<=", {Test::UpTo, Test::DownTo}},
                                                                    {">", {Test::Above, Test::Below}},
                                                                    {">=", {Test::DownTo, Test::UpTo}},
                                                                    {"!=", {Test::Unequal, Test::Unequal}}};
    const AstNode test = condition.value().stripped();
    const bool leads = test.child(0).refersTo(variable);
    if (scalarOf(test.child(0).type()) == Scalar::Opaque || isFloating(test.child(0).type()))
        loop.reject("the loop's bound has to be an integer");

    AstNode change = advance.value().stripped();
    change = change.op() == "=" ? change.child(1).stripped() : change;
    if (std::ranges::none_of(change.children(), [&](const AstNode& part) { return part.refersTo(variable); }))
        loop.reject(fmt::format("write the loop's step as {} += STEP", variable.name()));
    const std::optional<AstNode> step = change.is(CXCursor_UnaryOperator)
                                            ? std::nullopt
                                            : std::optional(change.child(change.child(0).refersTo(variable) ? 1 : 0));
    return {variable,
            declares ? variable.initializer().value() : start->stripped().child(1),
            test.child(leads ? 1 : 0),
            step,
            change.op().starts_with('-'),
            leads ? tests.at(test.op()).first : tests.at(test.op()).second};
}

} // namespace

Nest::Nest(const AstNode& loop, std::size_t depth) : body(loop) {
    constexpr std::size_t maxDimensions = 3;
    while (levels.size() < std::min(depth, maxDimensions)) {
        AstNode inner = body;
        while (inner.is(CXCursor_CompoundStmt) && inner.children().size() == 1)
            inner = inner.child(0);
        if (!inner.is(CXCursor_ForStmt))
            return;
        for (const std::optional<AstNode>& clause : inner.forClauses()) {
            for (const AstNode& part : clause.value().subtree()) {
                if (std::ranges::any_of(levels, [&](const Level& outer) { return part.refersTo(outer.variable); }))
                    return;
            }
        }
        levels.push_back(levelOf(inner));
        body = inner.children().back();
    }
}

} // namespace jcl::compiler
