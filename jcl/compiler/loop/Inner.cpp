#include <jcl/compiler/loop/Inner.h>

#include <jcl/compiler/loop/Writer.h>

#include <fmt/core.h>

#include <algorithm>

namespace jcl::compiler {
namespace {

void checkWords(const TranslationUnit& unit, const PragmaLine& line, bool singleThreaded) {
    static const std::set<std::string> ofOneTeam{"single", "sections", "section", "barrier"};
    // These would concern the other iterations of a parallel loop.
    static const std::set<std::string> ofAllThreads{"critical", "master", "masked", "ordered", "flush", "taskwait"};
    std::vector<std::string> words = line.words;
    words.push_back(line.first);
    for (const std::string& word : words) {
        if (!sharesWork(word) && !ofOneTeam.contains(word) && !(singleThreaded && ofAllThreads.contains(word)))
            unit.reject(line.begin,
                        fmt::format("jclc lacks '{}' within a {}", word, singleThreaded ? "target region" : "loop"));
    }
}

InnerDirective directiveOf(const PragmaLine& line, const AstNode& statement) {
    const Pragma pragma(statement.unit(), {&line, 1});
    InnerDirective directive{line, statement, pragma.privates, pragma.firstPrivates};
    // Loop variables are private, except with `simd` and `loop`, which leave their last values.
    if (pragma.hasLoop() && !line.has("simd") && !line.has("loop")) {
        for (const AstNode& counter : countersOf(statement, pragma.collapse))
            directive.privates.insert(counter.name());
    }
    for (const std::string& name : pragma.lastPrivates) { // the one thread may as well use the variable itself
        directive.privates.erase(name);
        directive.copies.erase(name);
    }
    std::ranges::transform(pragma.entries, std::back_inserter(directive.reductions), &Pragma::Entry::item);
    return directive;
}

/// OpenCL C that combines two partial results.
std::string combinationOf(offload::Combiner combiner, const std::string& one, const std::string& other) {
    constexpr std::array signs{"+", "*", "<", ">", "&", "|", "^", "&&", "||"};
    const bool picks = combiner == offload::Combiner::Min || combiner == offload::Combiner::Max;
    return fmt::format(fmt::runtime(picks ? "{2} {1} {0} ? {2} : {0}" : "{0} {1} {2}"), one,
                       signs.at(static_cast<std::size_t>(combiner)), other);
}

} // namespace

bool InnerDirective::hides(const AstNode& use, const std::set<std::string>& names) const {
    return use.isVariable() && names.contains(use.name()) && statement.contains(use) &&
           !statement.contains(use.declaration());
}

std::vector<AstNode> countersOf(const AstNode& loop, std::size_t depth) {
    std::vector<AstNode> counters;
    for (const AstNode& node : loop.subtree()) {
        if (!node.is(CXCursor_ForStmt) || counters.size() == depth)
            continue;
        const AstNode start = node.forClauses()[0].value();
        counters.push_back(
            (start.is(CXCursor_DeclStmt) ? start.child(0) : start.stripped().child(0).stripped()).declaration());
    }
    return counters;
}

std::vector<InnerDirective> directivesIn(const AstNode& body, std::size_t begin, bool singleThreaded) {
    static const std::set<std::string> clauseless{"critical", "flush", "barrier", "taskwait", "section"};
    std::vector<InnerDirective> directives;
    for (const PragmaLine& line : pragmasIn(body.unit().text(), begin, body.end())) {
        if (line.first != "atomic")
            checkWords(body.unit(), line, singleThreaded);
        if (clauseless.contains(line.first))
            continue;
        const AstNode statement = body.unit().statementAfter(line.end);
        directives.push_back(line.first == "atomic" ? InnerDirective{line, statement} : directiveOf(line, statement));
    }
    return directives;
}

/// Declares the statement's own copy of a variable, and binds that.
std::string Writer::privateCopy(const AstNode& use, bool hasValue) {
    const AstNode variable = use.declaration();
    const std::string name = fmt::format("{}own{}", deviceName(use.name()), _preamble.copies++);
    const std::string value = hasValue ? expression(use) : "";
    const AddressSpace space = addressSpaceOf(use);
    if (isPointer(variable)) {
        if (!hasValue)
            _bindings.erase(variable);
        const AddressSpace target = targetOf(variable);
        _bindings[variable] = {name, AddressSpace::Private, target};
        return fmt::format("{}{};\n", _preamble.types.declarePointer(elementOf(variable.type()), name, use, target),
                           hasValue ? " = " + value : "");
    }
    _bindings[variable] = {name};
    const std::string declared = _preamble.types.declare(variable.type(), name, use);
    if (!hasValue || !isArray(variable.type()))
        return fmt::format("{}{};\n", declared, hasValue ? " = " + value : "");
    return fmt::format("{0};\nfor (size_t at = 0; at < sizeof {1}; ++at)\n((uchar*){1})[at] = (({2}uchar*){3})[at];\n",
                       declared, name, qualifierOf(space), value);
}

/// An inner reduction updates its array in place, which is right only if the statement does nothing else with it. To
/// check that, the statement is written as if the array were a reduction object, and the text is discarded.
void Writer::checkUpdates(const InnerDirective& directive, const AstNode& array, offload::Combiner combiner) {
    std::map<AstNode, Binding> bindings = _bindings;
    Binding& binding = bindings[array.declaration()];
    if (binding.combiner && binding.combiner != combiner)
        array.reject(fmt::format("'{}' is reduced by two operators", array.name()));
    binding = {"object", AddressSpace::Private, AddressSpace::Private, combiner, "0"};
    Preamble unused = _preamble;
    Writer(unused, _body, std::move(bindings), _directives).statement(directive.statement);
}

std::string Writer::innerDirective(const InnerDirective& directive) {
    if (directive.line.first == "atomic")
        return atomic(directive);
    const std::map<AstNode, Binding> outer = _bindings;
    std::set<AstNode> seen;
    std::string before;
    std::string after;
    for (const AstNode& use : directive.statement.subtree()) {
        if (!use.isVariable() || directive.statement.contains(use.declaration()) ||
            !seen.insert(use.declaration()).second)
            continue;
        const auto reduced = std::ranges::find(directive.reductions, use.name(), &offload::Item::name);
        if (reduced == directive.reductions.end()) {
            if (directive.hides(use, directive.privates) || directive.hides(use, directive.copies))
                before += privateCopy(use, directive.copies.contains(use.name()));
        } else if (scalarOf(use.type()) == Scalar::Opaque) {
            checkUpdates(directive, use, reduced->combiner);
        } else {
            const std::string whole = expression(use);
            before += privateCopy(use, false);
            before += fmt::format("{} = {};\n", expression(use), identityOf(reduced->combiner, scalarOf(use.type())));
            after += fmt::format("{} = {};\n", whole, combinationOf(reduced->combiner, whole, expression(use)));
        }
    }
    const std::string text = statement(directive.statement);
    _bindings = outer;
    return fmt::format("{{\n{}{}{}}}\n", before, text, after);
}

} // namespace jcl::compiler
