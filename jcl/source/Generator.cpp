#include <jcl/source/Generator.h>

#include <jcl/Error.h>
#include <jcl/source/ElementFunctions.h>
#include <jcl/source/Operators.h>
#include <jcl/source/TypeNames.h>
#include <kernels/Embedded.h>

#include <Poco/String.h>
#include <fmt/format.h>

#include <algorithm>

namespace jcl::source {
namespace {

using Kind = ObjectPlan::Kind;
using protocol::Reducing;

/// The parameter's type, without `const`.
std::string typeOf(const ElementFunctions::Parameter& parameter) {
    std::vector<std::string_view> words;
    for (const Token& token : tokenize(parameter.text)) {
        if (token.text != "const" && token.text != parameter.name)
            words.push_back(token.text);
    }
    return fmt::to_string(fmt::join(words, " "));
}

std::uint64_t mostIndexOf(const std::vector<ElementFunctions::Parameter>& parameters) {
    static const auto& limits = *new std::map<std::string, std::uint64_t>{
        {"size_t", UINT64_MAX}, {"ulong", UINT64_MAX},    {"unsigned long", UINT64_MAX}, {"long", INT64_MAX},
        {"uint", UINT32_MAX},   {"unsigned", UINT32_MAX}, {"unsigned int", UINT32_MAX},  {"int", INT32_MAX}};
    const auto found = limits.find(parameters.empty() ? "" : typeOf(parameters.front()));
    if (found == limits.end())
        throw ArgumentError("its first parameter should be the element's index: a size_t, ulong, long, uint or int");
    return found->second;
}

/// Writes the code that goes before and after the user's text in a reduction's program.
class Generator {
public:
    Generator(const std::string& text, const ReductionSpec& spec, const RowPlan& plan)
        : _spec(spec), _plan(plan), _functions(text) {
        if (!spec.function.empty())
            takeParameters();
        for (std::size_t k = 0; k < spec.objects.size(); ++k)
            describe(k);
    }

    /// The lines before the user's text.
    [[nodiscard]] std::string head() const {
        return fmt::format(
            "#define JCL_CACHES {}\n#if JCL_CACHES && !defined(JCL_CPU)\n#define jcl_cached const __local\n#else\n"
            "#define jcl_cached const __global\n#endif\n{}\n",
            _plan.caches ? 1 : 0, _head);
    }

    [[nodiscard]] std::string body() const {
        return _spec.function.empty() ? _functions.plainText() : _functions.textFor(_spec.function, _folds);
    }

    [[nodiscard]] std::string tail() const {
        std::string code = fmt::format("{}{}{}{}", kernels::source("reduction"), kernels::source("operators"),
                                       forEach(kernels::source("slot")), kernels::source("rows"));
        if (!_spec.function.empty())
            code += fmt::format("{}{}{}{}", kernels::source("atomics"), kernels::source("digits"),
                                forEach(kernels::source("copies")), kernels::source("elements"));
        return fmt::format("\n{}{}#define JCL_EACH(F) {}\n#define JCL_ROW_BYTES {}UL\n#define JCL_MOST_SLOTS {}UL\n{}",
                           _objects, _spec.function.empty() ? "" : kernelMacros(), forEach("F($) "),
                           _plan.reducing.rowBytes, _plan.reducing.mostSlots, code);
    }

private:
    void takeParameters() {
        _parameters = _functions.parametersOf(_spec.function);
        _parameters.erase(_parameters.begin());
        if (const std::size_t last = _spec.objects.back().argument; last >= _parameters.size())
            throw ArgumentError(fmt::format("it takes {} arguments after the index, but was given {} or more",
                                            _parameters.size(), last + 1));
        for (std::size_t i = 0; i < _parameters.size(); ++i) {
            if (const std::string type = typeOf(_parameters[i]); type == "size_t" || type == "bool")
                throw ArgumentError(
                    fmt::format("argument {} ({}): no kernel can take a {}, whose size varies; use ulong or int", i,
                                _parameters[i].text, type));
            const bool given = std::ranges::count(_spec.objects, i, &ObjectSpec::argument) != 0;
            if (given == _parameters[i].objectType.empty())
                throw ArgumentError(fmt::format("argument {} ({}): {}", i, _parameters[i].text,
                                                given ? "only a jcl_object takes a reduce argument"
                                                      : "a jcl_object takes an argument made by reduce"));
        }
    }

    /// The type that the user's combining function takes.
    [[nodiscard]] std::string typeCombinedBy(const std::string& function) const {
        const std::vector<ElementFunctions::Parameter> parameters = _functions.parametersOf(function);
        if (parameters.size() != 2 || parameters.front().text.find('*') != std::string::npos)
            throw ArgumentError(fmt::format("'{0}' should have the form 'TYPE {0}(TYPE a, TYPE b)'", function));
        return typeOf(parameters.front());
    }

    void describe(std::size_t k) {
        const ObjectSpec& object = _spec.objects[k];
        const ObjectPlan& plan = _plan.objects[k];
        const bool custom = plan.kind == Kind::Custom;
        const std::string result = custom ? typeCombinedBy(object.function) : BuiltinType{object.scalar}.name();
        const ElementFunctions::Parameter* parameter =
            object.argument < _parameters.size() ? &_parameters[object.argument] : nullptr;
        const std::string value =
            parameter != nullptr && (plan.kind >= Kind::Indexed || object.widens) ? parameter->objectType : result;
        _objects += fmt::format("typedef {1} jcl_value_{0};\ntypedef {2} jcl_result_{0};\n", k, value, result);
        const auto define = [&](std::string_view name, const auto& text) {
            _objects += fmt::format("#define JCL_{}_{} {}\n", name, k, text);
        };
        define("KIND", static_cast<int>(plan.kind));
        define("HOME", static_cast<int>(plan.tier));
        define("SLOTS", fmt::format("{}UL", object.slots));
        define("SLOT_BYTES", plan.slotBytes);
        define("AT", fmt::format("{}UL", _plan.reducing.objects[k].at));
        define("ATOMIC", plan.atomic);
        if (custom) {
            const std::vector<std::uint8_t> bytes(object.identity.begin(), object.identity.end());
            define("IDENTITY", fmt::to_string(fmt::join(bytes, ", ")));
            _objects += fmt::format("static inline jcl_value_{0} jcl_combine_{0}(jcl_value_{0} jcl_a, jcl_value_{0} "
                                    "jcl_b) {{ return {1}(jcl_a, jcl_b); }}\n",
                                    k, object.function);
        } else {
            define("OPERATOR", macroFor(object.op, object.scalar));
            if (plan.kind == Kind::Number) {
                define("KEPT", BuiltinType{plan.kept}.name());
                define("IDENTITY", identityOf(object.op, object.scalar));
            }
        }
        if (parameter == nullptr)
            return;
        define("FOLD", "jcl_fold_" + parameter->name);
        define("OBJECT", "jcl_object_" + parameter->name);
        _head += fmt::format("typedef struct {{ struct jcl_handle_{}* handle; }} jcl_object_{}; ", k, parameter->name);
        if (const auto type = BuiltinType::parse(parameter->objectType); type && type->components > 1 && !custom)
            throw ArgumentError(fmt::format(
                "argument {} ({}): JCL's operators take single numbers; give each a slot, or give a function",
                object.argument, parameter->text));
        _folds.emplace(parameter->name,
                       fmt::format("static inline void jcl_fold_{0}(jcl_object_{0}, long, {1}{2}); ", parameter->name,
                                   value, plan.kind == Kind::Indexed ? ", ulong" : ""));
    }

    [[nodiscard]] std::string kernelMacros() const {
        std::vector<std::string> declared;
        std::string passed;
        std::string text;
        std::string eachCached;
        std::size_t objects = 0;
        std::size_t cached = 0;
        for (ElementFunctions::Parameter parameter : _parameters) {
            if (parameter.name == _spec.function) { // it would hide the function
                parameter.text.insert(parameter.text.rfind(parameter.name), "_");
                parameter.name.insert(0, "_");
            }
            if (!parameter.objectType.empty()) {
                if (objects == 0)
                    text += fmt::format("#define JCL_FIRST_OBJECT {}\n", parameter.name);
                declared.push_back(fmt::format("__global {}* {}", parameter.objectType, parameter.name));
                passed += fmt::format(", jcl_passed_{}", objects++);
            } else if (parameter.cached) {
                declared.push_back(Poco::replace(parameter.text, "jcl_cached", "const __global"));
                text += fmt::format("#define JCL_CACHED_{0} {1}\n#define JCL_CACHED_BYTES_{0} {2}\n", cached,
                                    parameter.name, _spec.cachedBytes.at(cached));
                eachCached += fmt::format("F({}) ", cached);
                passed += fmt::format(", JCL_CACHED_ARGUMENT({}, jcl_i)", cached++);
            } else {
                declared.push_back(parameter.text);
                passed += ", " + parameter.name;
            }
        }
        text += fmt::format("#define JCL_STEP(jcl_i) {}(jcl_i{})\n", _spec.function, passed);
        const auto define = [&](std::string_view name, const auto& value) {
            text += fmt::format("#define JCL_{} {}\n", name, value);
        };
        define("EACH_CACHED(F)", eachCached);
        define("KERNEL", kernelFor(_spec.function));
        define("PARAMETERS", fmt::to_string(fmt::join(declared, ", ")));

        define("SHARED_ROWS", _plan.reducing.rows == Reducing::Rows::Shared ? 1 : 0);
        define("ROW_PER_ITEM", _plan.reducing.rows == Reducing::Rows::PerItem ? 1 : 0);
        define("LANES", _plan.lanes);
        define("COPIES", _plan.copies);
        define("LOCKS", _plan.locks);
        define("TREE_BYTES", _plan.treeBytes);
        define("UNROLLED", _plan.unrolled);
        return text;
    }

    [[nodiscard]] std::string forEach(std::string_view text) const {
        std::string all;
        for (std::size_t k = 0; k < _spec.objects.size(); ++k)
            all += Poco::replace(std::string(text), std::string("$"), std::to_string(k));
        return all;
    }

    const ReductionSpec& _spec;
    const RowPlan& _plan;
    const ElementFunctions _functions;
    std::vector<ElementFunctions::Parameter> _parameters; // after the index
    std::string _head;
    ElementFunctions::Declarations _folds;
    std::string _objects; // their types and macros
};

} // namespace

std::string kernelFor(const std::string& function) {
    return std::string(Reducing::kernelPrefix) + function;
}

FunctionNeeds needsOf(const std::string& preprocessed, const std::string& function) {
    const std::vector<ElementFunctions::Parameter> parameters = ElementFunctions(preprocessed).parametersOf(function);
    FunctionNeeds needs{{}, mostIndexOf(parameters), {}};
    for (std::size_t i = 1; i < parameters.size(); ++i) {
        if (parameters[i].cached)
            needs.cachedArguments.push_back(i - 1);
        if (parameters[i].objectType == "float")
            needs.floatObjects.push_back(i - 1);
    }
    return needs;
}

Preprocessed generateReduction(Preprocessed program, const ReductionSpec& spec, const RowPlan& plan) {
    const Generator generator(program.text, spec, plan);
    const std::string head = generator.head();
    const std::string text = head + generator.body();
    for (LineMap::Run& run : program.lines.runs)
        run.line += std::ranges::count(head, '\n');
    program.lines.runs.push_back(
        {static_cast<std::uint64_t>(std::ranges::count(text, '\n')) + 2, "<generated for the reduction>", 1});
    program.text = text + generator.tail();
    return program;
}

} // namespace jcl::source
