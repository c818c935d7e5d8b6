#include <jcl/compiler/loop/Nest.h>

#include <jcl/compiler/loop/Types.h>

#include <fmt/core.h>

#include <algorithm>

namespace jcl::compiler {
namespace {

using Test = offload::Directive::Loop::Test;

/// The host's compiler has checked its form.
Nest::Level levelOf(const Syntax& loop) {
    const auto [start, condition, advance] = loop.clauses();
    const bool declares = start.value().is(CXCursor_DeclStmt);
    const Syntax variable = (declares ? start->child(0) : start->bare().child(0).bare()).declaration();
    if (scalarOf(variable.type()) == Scalar::Opaque)
        loop.reject("the loop's variable has to be an integer");

    static const std::map<std::string, std::pair<Test, Test>> tests{{"<", {Test::Below, Test::Above}},
                                                                    {"<=", {Test::UpTo, Test::DownTo}},
                                                                    {">", {Test::Above, Test::Below}},
                                                                    {">=", {Test::DownTo, Test::UpTo}},
                                                                    {"!=", {Test::Unequal, Test::Unequal}}};
    const Syntax test = condition.value().bare();
    const bool leads = test.child(0).names(variable);
    if (scalarOf(test.child(0).type()) == Scalar::Opaque || isFloating(test.child(0).type()))
        loop.reject("the loop's bound has to be an integer");

    Syntax change = advance.value().bare();
    change = change.op() == "=" ? change.child(1).bare() : change;
    if (std::ranges::none_of(change.children(), [&](const Syntax& part) { return part.names(variable); }))
        loop.reject(fmt::format("write the loop's step as {} += STEP", variable.name()));
    const std::optional<Syntax> step = change.is(CXCursor_UnaryOperator)
                                           ? std::nullopt
                                           : std::optional(change.child(change.child(0).names(variable) ? 1 : 0));
    return {variable,
            declares ? variable.initializer().value() : start->bare().child(1),
            test.child(leads ? 1 : 0),
            step,
            change.op().starts_with('-'),
            leads ? tests.at(test.op()).first : tests.at(test.op()).second};
}

} // namespace

Nest::Nest(const Syntax& loop, std::size_t depth) : body(loop) {
    constexpr std::size_t mostDimensions = 3;
    while (levels.size() < std::min(depth, mostDimensions)) {
        Syntax inner = body;
        while (inner.is(CXCursor_CompoundStmt) && inner.children().size() == 1)
            inner = inner.child(0);
        if (!inner.is(CXCursor_ForStmt))
            return;
        for (const std::optional<Syntax>& clause : inner.clauses()) {
            for (const Syntax& part : clause.value().all()) {
                if (std::ranges::any_of(levels, [&](const Level& outer) { return part.names(outer.variable); }))
                    return;
            }
        }
        levels.push_back(levelOf(inner));
        body = inner.children().back();
    }
}

} // namespace jcl::compiler
