// The part of Writer for what a body uses from outside: the file's functions, those of math.h, and constants.

#include <jcl/compiler/loop/Writer.h>

#include <fmt/format.h>

#include <algorithm>

namespace jcl::compiler {
namespace {

/// OpenCL's name for a function of C's library. Empty if it has none.
std::string openClNameOf(const std::string& name) {
    static const std::set<std::string> alike{
        "acos",  "acosh", "asin",     "asinh",    "atan",    "atan2",   "atanh",     "cbrt",   "ceil",      "copysign",
        "cos",   "cosh",  "erf",      "erfc",     "exp",     "exp2",    "exp10",     "expm1",  "fabs",      "fdim",
        "floor", "fma",   "fmax",     "fmin",     "fmod",    "frexp",   "hypot",     "ilogb",  "ldexp",     "lgamma",
        "log",   "log10", "log1p",    "log2",     "logb",    "modf",    "nextafter", "pow",    "remainder", "remquo",
        "rint",  "round", "sin",      "sinh",     "sqrt",    "tan",     "tanh",      "tgamma", "trunc",     "abs",
        "isnan", "isinf", "isfinite", "isnormal", "signbit", "popcount"};
    static const std::map<std::string, std::string> renamed{
        {"nearbyint", "rint"},     {"lrint", "rint"},         {"llrint", "rint"}, {"lround", "round"},
        {"llround", "round"},      {"scalbn", "ldexp"},       {"labs", "abs"},    {"llabs", "abs"},
        {"popcountl", "popcount"}, {"popcountll", "popcount"}};
    for (const std::string& stem : {name, name.ends_with('f') ? name.substr(0, name.size() - 1) : name}) {
        if (alike.contains(stem) || renamed.contains(stem))
            return alike.contains(stem) ? stem : renamed.at(stem);
    }
    return {};
}

std::vector<AstNode> argumentsOf(const AstNode& node) {
    std::vector<AstNode> arguments;
    const int count = std::max(clang_Cursor_getNumArguments(node.cursor()), 0);
    arguments.reserve(count);
    for (int i = 0; i < count; ++i)
        arguments.emplace_back(node.unit(), clang_Cursor_getArgument(node.cursor(), i));
    return arguments;
}

/// What a team of one thread answers.
const std::map<std::string, std::string>& threadAnswers() {
    static const std::map<std::string, std::string> answers{{"omp_get_thread_num", "0"},  {"omp_get_num_threads", "1"},
                                                            {"omp_get_max_threads", "1"}, {"omp_get_thread_limit", "1"},
                                                            {"omp_get_team_num", "0"},    {"omp_get_num_teams", "1"},
                                                            {"omp_in_parallel", "0"}};
    return answers;
}

} // namespace

bool asksForThreads(const std::string& function) {
    return threadAnswers().contains(function);
}

std::string Writer::call(const AstNode& node) {
    const AstNode callee = node.child(0).stripped();
    if (!callee.is(CXCursor_DeclRefExpr) || !callee.declaration().is(CXCursor_FunctionDecl))
        node.reject("a device cannot call through a pointer");
    std::string called = callee.name();
    called.erase(0, called.starts_with(offload::routinePrefix) ? offload::routinePrefix.size() : 0);
    if (called == "omp_is_initial_device" || called == "omp_get_device_num") // even if omp.h defines it for the host
        return "0";
    if (asksForThreads(called))
        return threadAnswers().at(called);
    const std::optional<AstNode> definition = callee.declaration().definition();
    if (!definition)
        return mathCall(node, called);
    const std::string name = function(node, *definition).name;
    std::vector<std::string> texts;
    std::ranges::transform(argumentsOf(node), std::back_inserter(texts),
                           [this](const AstNode& one) { return expression(one); });
    return fmt::format("{}({})", name, fmt::join(texts, ", "));
}

/// OpenCL's functions are overloaded, so each argument is cast to the type of the C function's parameter.
std::string Writer::mathCall(const AstNode& node, std::string name) {
    const std::vector<AstNode> arguments = argumentsOf(node);
    if (constexpr std::string_view prefix = "__builtin_"; name.starts_with(prefix)) {
        name.erase(0, prefix.size());
        if (const auto literal = hasEffects(node) && !name.starts_with("nan") ? std::nullopt : literalOf(node))
            return *literal;
        if (name == "expect")
            return expression(arguments.at(0));
        if (name == "isinf_sign" && !hasEffects(node))
            return fmt::format("(isinf({0}) ? {0} < 0 ? -1 : 1 : 0)", expression(arguments.at(0)));
    }
    if (openClNameOf(name).empty())
        node.reject(
            fmt::format("'{}' is neither defined in this file nor a function of math.h that devices have", name));
    std::vector<std::string> texts;
    texts.reserve(arguments.size());
    for (const AstNode& argument : arguments) {
        const std::string type =
            isAddress(argument.type()) ? "" : "(" + _preamble.types.declare(argument.type(), {}, argument) + ")";
        texts.push_back(type + expression(argument));
    }
    return fmt::format("(({}){}({}))", _preamble.types.declare(node.type(), {}, node), openClNameOf(name),
                       fmt::join(texts, ", "));
}

const Preamble::Function& Writer::function(const AstNode& node, const AstNode& definition) {
    const std::vector<AstNode> arguments = argumentsOf(node);
    const std::vector<AstNode> parameters = argumentsOf(definition);
    if (arguments.size() != parameters.size() ||
        (!parameters.empty() && clang_Cursor_isVariadic(definition.cursor()) != 0))
        node.reject(fmt::format("'{}' takes a varying number of arguments", definition.name()));
    std::vector<AddressSpace> spaces;
    std::vector<std::string> macros;
    const AstNode body = definition.children().back();
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        spaces.push_back(isAddress(parameters[i].type()) ? pointsInto(arguments[i]) : AddressSpace::Any);
        const auto given = arguments[i].stripped().is(CXCursor_DeclRefExpr)
                               ? _bindings.find(arguments[i].stripped().declaration())
                               : _bindings.end();
        const bool kept = given != _bindings.end() && given->first.type().kind == parameters[i].type().kind &&
                          !body.changeOf(parameters[i].declaration());
        macros.push_back(kept ? given->second.macro : "");
    }
    const auto [entry, isNew] = _preamble.functions.try_emplace(
        {definition, spaces, macros},
        Preamble::Function{fmt::format("{}_{}", definition.name(), _preamble.functions.size()), {}});
    Preamble::Function& written = entry->second;
    if (!isNew && !written.result)
        node.reject(fmt::format("'{}' is recursive, which a device does not allow", definition.name()));
    if (!isNew)
        return written;

    std::map<AstNode, Binding> bindings;
    std::vector<std::string> declarations;
    std::string specializations;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        const AstNode& parameter = parameters[i];
        const std::string name = deviceName(parameter.name());
        const bool points = isAddress(parameter.type());
        bindings[parameter.declaration()] = {name, AddressSpace::Private,
                                             points ? std::optional(spaces[i]) : std::nullopt};
        bindings[parameter.declaration()].macro = macros[i];
        specializations += bindings[parameter.declaration()].specialization();
        declarations.push_back(
            points ? _preamble.types.declarePointer(elementOf(parameter.type()), name, parameter, spaces[i])
                   : _preamble.types.declare(parameter.type(), name, parameter));
    }
    Writer writer(_preamble, body, std::move(bindings), directivesIn(body, body.begin(), _preamble.singleThreaded));
    const std::string text = "{\n" + specializations + writer.statement(body) + "}\n";
    std::vector<AstNode> results;
    for (const AstNode& one : body.subtree()) {
        if (one.is(CXCursor_ReturnStmt) && isAddress(node.type()))
            results.push_back(one.child(0));
    }
    written.result = writer.commonSpaceOf(results);
    const std::string head = fmt::format("{}({})", written.name,
                                         declarations.empty() ? "void" : fmt::to_string(fmt::join(declarations, ", ")));
    _preamble.text += fmt::format("__attribute__((always_inline)) {}\n{}",
                                  _preamble.types.declare(node.type(), head, definition, *written.result), text);
    return written;
}

std::string Writer::table(const AstNode& variable, const AstNode& user) {
    if (const auto known = _preamble.tables.find(variable); known != _preamble.tables.end())
        return known->second;
    const std::optional<AstNode> definition = variable.definition();
    if (!definition || !definition->initializer() || clang_isConstQualifiedType(definition->type()) == 0 ||
        definition->type().kind == CXType_Pointer)
        user.reject(fmt::format(
            "'{}' is a static or global variable that is not a constant of this file; pass it as an argument",
            variable.name()));
    const std::string value = expression(*definition->initializer());
    const std::string name = fmt::format("{}_t{}", variable.name(), _preamble.tables.size());
    _preamble.text +=
        fmt::format("constant {} = {};\n", _preamble.types.declare(definition->type(), name, user), value);
    return _preamble.tables[variable] = name;
}

} // namespace jcl::compiler
