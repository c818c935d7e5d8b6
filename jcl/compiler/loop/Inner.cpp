#include <jcl/compiler/loop/Inner.h>

#include <jcl/compiler/loop/Writer.h>

#include <fmt/core.h>

#include <algorithm>

namespace jcl::compiler {
namespace {

void checkWords(const Unit& unit, const PragmaLine& line, bool alone) {
    static const std::set<std::string> ofOneTeam{"single", "sections", "section", "barrier"};
    // These would concern the other iterations of a parallel loop.
    static const std::set<std::string> ofAllThreads{"critical", "master", "masked", "ordered", "flush", "taskwait"};
    std::vector<std::string> words = line.words;
    words.push_back(line.first);
    for (const std::string& word : words) {
        if (!sharesWork(word) && !ofOneTeam.contains(word) && !(alone && ofAllThreads.contains(word)))
            unit.reject(line.begin, fmt::format("jclc lacks '{}' within a {}", word, alone ? "target region" : "loop"));
    }
}

InnerDirective directiveOf(const PragmaLine& line, const Syntax& statement) {
    const Pragma pragma(statement.unit(), {&line, 1});
    InnerDirective directive{line, statement, pragma.privates, pragma.firstPrivates};
    // After `simd` and `loop` they have their last values.
    if (pragma.hasLoop() && !line.has("simd") && !line.has("loop")) {
        for (const Syntax& counter : countersOf(statement, pragma.collapse))
            directive.privates.insert(counter.name());
    }
    for (const std::string& name : pragma.lastPrivates) { // the one thread may as well use the variable itself
        directive.privates.erase(name);
        directive.copies.erase(name);
    }
    std::ranges::transform(pragma.entries, std::back_inserter(directive.reductions), &Pragma::Entry::item);
    return directive;
}

/// Of two partial results.
std::string combinationOf(offload::Combiner combiner, const std::string& one, const std::string& other) {
    constexpr std::array signs{"+", "*", "<", ">", "&", "|", "^", "&&", "||"};
    const bool picks = combiner == offload::Combiner::Min || combiner == offload::Combiner::Max;
    return fmt::format(fmt::runtime(picks ? "{2} {1} {0} ? {2} : {0}" : "{0} {1} {2}"), one,
                       signs.at(static_cast<std::size_t>(combiner)), other);
}

} // namespace

bool InnerDirective::hides(const Syntax& use, const std::set<std::string>& names) const {
    return use.isVariable() && names.contains(use.name()) && statement.contains(use) &&
           !statement.contains(use.declaration());
}

std::vector<Syntax> countersOf(const Syntax& loop, std::size_t depth) {
    std::vector<Syntax> counters;
    for (const Syntax& node : loop.all()) {
        if (!node.is(CXCursor_ForStmt) || counters.size() == depth)
            continue;
        const Syntax start = node.clauses()[0].value();
        counters.push_back((start.is(CXCursor_DeclStmt) ? start.child(0) : start.bare().child(0).bare()).declaration());
    }
    return counters;
}

std::vector<InnerDirective> directivesIn(const Syntax& body, std::size_t begin, bool alone) {
    static const std::set<std::string> clauseless{"critical", "flush", "barrier", "taskwait", "section"};
    std::vector<InnerDirective> directives;
    for (const PragmaLine& line : pragmasIn(body.unit().text(), begin, body.end())) {
        if (line.first != "atomic")
            checkWords(body.unit(), line, alone);
        if (clauseless.contains(line.first))
            continue;
        const Syntax statement = body.unit().statementAfter(line.end);
        directives.push_back(line.first == "atomic" ? InnerDirective{line, statement} : directiveOf(line, statement));
    }
    return directives;
}

/// Declares the statement's own copy of a variable, and binds that.
std::string Writer::ownCopy(const Syntax& use, bool hasValue) {
    const Syntax variable = use.declaration();
    const std::string name = fmt::format("{}own{}", deviceName(use.name()), _library.copies++);
    const std::string value = hasValue ? expression(use) : "";
    const Region region = regionOf(use);
    if (isPointer(variable)) {
        if (!hasValue)
            _bindings.erase(variable);
        const Region target = targetOf(variable);
        _bindings[variable] = {name, Region::Private, target};
        return fmt::format("{}{};\n", _library.types.declarePointer(elementOf(variable.type()), name, use, target),
                           hasValue ? " = " + value : "");
    }
    _bindings[variable] = {name};
    const std::string declared = _library.types.declare(variable.type(), name, use);
    if (!hasValue || !isArray(variable.type()))
        return fmt::format("{}{};\n", declared, hasValue ? " = " + value : "");
    return fmt::format("{0};\nfor (size_t at = 0; at < sizeof {1}; ++at)\n((uchar*){1})[at] = (({2}uchar*){3})[at];\n",
                       declared, name, qualifierOf(region), value);
}

/// The one thread updates a reduced array where it lies, which is the same if it only updates it. That is
/// tried by writing the statement as if the array were a reduction's object.
void Writer::checkUpdates(const InnerDirective& directive, const Syntax& array, offload::Combiner combiner) {
    std::map<Syntax, Binding> bindings = _bindings;
    Binding& binding = bindings[array.declaration()];
    if (binding.combiner && binding.combiner != combiner)
        array.reject(fmt::format("'{}' is reduced by two operators", array.name()));
    binding = {"object", Region::Private, Region::Private, combiner, "0"};
    Library unused = _library;
    Writer(unused, _body, std::move(bindings), _directives).statement(directive.statement);
}

std::string Writer::directed(const InnerDirective& directive) {
    if (directive.line.first == "atomic")
        return atomic(directive);
    const std::map<Syntax, Binding> outer = _bindings;
    std::set<Syntax> seen;
    std::string before;
    std::string after;
    for (const Syntax& use : directive.statement.all()) {
        if (!use.isVariable() || directive.statement.contains(use.declaration()) ||
            !seen.insert(use.declaration()).second)
            continue;
        const auto reduced = std::ranges::find(directive.reductions, use.name(), &offload::Item::name);
        if (reduced == directive.reductions.end()) {
            if (directive.hides(use, directive.privates) || directive.hides(use, directive.copies))
                before += ownCopy(use, directive.copies.contains(use.name()));
        } else if (scalarOf(use.type()) == Scalar::Opaque) {
            checkUpdates(directive, use, reduced->combiner);
        } else {
            const std::string whole = expression(use);
            before += ownCopy(use, false);
            before += fmt::format("{} = {};\n", expression(use), identityOf(reduced->combiner, scalarOf(use.type())));
            after += fmt::format("{} = {};\n", whole, combinationOf(reduced->combiner, whole, expression(use)));
        }
    }
    const std::string text = statement(directive.statement);
    _bindings = outer;
    return fmt::format("{{\n{}{}{}}}\n", before, text, after);
}

} // namespace jcl::compiler
