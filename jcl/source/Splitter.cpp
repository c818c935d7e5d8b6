#include <jcl/source/Splitter.h>

#include <jcl/source/Outline.h>
#include <jcl/source/TypeNames.h>
#include <kernels/Embedded.h>

#include <fmt/format.h>

#include <algorithm>

namespace jcl::source {
namespace {

using protocol::Parameter;
using protocol::Signature;

/// Replacements in a text, made in any order.
class Edits {
public:
    void replace(const char* begin, const char* end, std::string with) { _edits[begin] = {end, std::move(with)}; }
    void replace(const Token& token, std::string with) { replace(token.begin(), token.end(), std::move(with)); }

    [[nodiscard]] std::string applyTo(const std::string& text) const {
        std::string result;
        const char* done = text.data();
        for (const auto& [begin, edit] : _edits) {
            result.append(done, begin).append(edit.second);
            done = edit.first;
        }
        return result.append(done, text.data() + text.size());
    }

private:
    std::map<const char*, std::pair<const char*, std::string>> _edits;
};

/// Empty for a parameter that is no pointer into a buffer.
std::string_view addressSpace(const Parameter& parameter) {
    if (parameter.space == Parameter::Space::Constant)
        return "__constant";
    return parameter.space == Parameter::Space::Global ? "__global" : "";
}

std::string addedParameters(const Signature& signature) {
    std::string parameters;
    for (std::size_t i = 0; i < signature.parameters.size(); ++i) {
        if (!addressSpace(signature.parameters[i]).empty())
            parameters += fmt::format("ulong jcl_base_{}, ", i);
    }
    return parameters + "jcl_frame jcl_frame_";
}

std::string wrapperOf(const Signature& signature, const std::string& name, bool framed) {
    std::string parameters;
    std::vector<std::string> arguments;
    if (framed)
        arguments.emplace_back("jcl_frame_");
    for (std::size_t i = 0; i < signature.parameters.size(); ++i) {
        const Parameter& parameter = signature.parameters[i];
        if (parameter.space == Parameter::Space::Value) {
            parameters += fmt::format("{} jcl_{}, ", parameter.typeName, i);
            arguments.push_back(fmt::format("jcl_{}", i));
        } else if (parameter.space == Parameter::Space::Local) { // drivers align local memory as its type asks
            parameters += fmt::format("__local ulong4* jcl_{}, ", i);
            arguments.push_back(fmt::format("(__local void*)jcl_{}", i));
        } else {
            parameters += fmt::format("{} char* jcl_{}, ", addressSpace(parameter), i);
            arguments.push_back(fmt::format("({0} void*)(jcl_{1} - jcl_base_{1})", addressSpace(parameter), i));
        }
    }
    const std::string attribute =
        signature.requiredGroup[0] == 0
            ? ""
            : fmt::format("__attribute__((reqd_work_group_size({}))) ", fmt::join(signature.requiredGroup, ", "));
    return fmt::format("{}__kernel void {}({}{}) {{ {}({}); }}\n", attribute, name, parameters,
                       addedParameters(signature), signature.name, fmt::join(arguments, ", "));
}

std::string typeProbeOf(std::vector<Signature>& signatures) {
    std::string statements;
    for (const Parameter* parameter : opaqueParameters(signatures))
        statements += fmt::format("*jcl_out++ = sizeof({0}); *jcl_out++ = JCL_TYPE_CODE({0});\n", parameter->typeName);
    return fmt::format("__kernel void {}(__global ulong* jcl_out) {{\n{}}}\n", typeProbeName, statements);
}

class Rewriter {
public:
    explicit Rewriter(const std::string& text)
        : _text(text), _tokens(tokenize(text)), _outline(_tokens),
          _framed(_outline.reaching(
              {"get_global_offset", "get_global_size", "get_num_groups", "get_group_id", "get_global_linear_id"})) {
        for (std::size_t i = 0; i + 3 < _tokens.size(); ++i) {
            if (_tokens[i + 1].text == "(" && _outline.defines(_tokens[i].text))
                _uses[_tokens[i].text].push_back(i);
        }
    }

    /// A kernel is changed in place. One that a macro declares, or that another calls, gets a wrapper instead.
    void addKernel(Signature& signature, const std::string& name) {
        const auto uses = _uses.find(signature.name);
        const bool seen = uses != _uses.end();
        if (std::ranges::count(signature.parameters, Parameter::Space::Unsupported, &Parameter::space) != 0) {
            signature.splitObstacle = "it takes an image, a sampler or a pipe";
        } else if (seen &&
                   std::ranges::all_of(uses->second, [this](std::size_t i) { return _outline.declaration(i); })) {
            for (const std::size_t i : uses->second)
                changeInPlace(signature, name, i);
            _uses.erase(uses);
        } else if (signature.localBytes != 0) { // PoCL would share those of a called kernel among its threads
            signature.splitObstacle = "it has local variables, and a macro declares it or another kernel calls it";
        } else {
            _wrappers += wrapperOf(signature, name, seen && _framed.contains(signature.name));
        }
    }

    std::string finish() {
        for (const auto& [function, uses] : _uses) {
            for (const std::size_t i : uses) {
                if (_framed.contains(function))
                    passFrame(i);
            }
        }
        return fmt::format("{}{}\n{}", kernels::source("split"), _edits.applyTo(_text), _wrappers);
    }

private:
    [[nodiscard]] bool saysVoid(std::size_t name) const {
        return _tokens[name + 2].text == "void" && _tokens[name + 3].text == ")";
    }

    void changeInPlace(const Signature& signature, const std::string& name, std::size_t at) {
        const Outline::Declaration& declaration = *_outline.declaration(at);
        _edits.replace(_tokens[at], name);
        if (saysVoid(at))
            _edits.replace(_tokens[at + 2], "");
        _edits.replace(_tokens[declaration.close],
                       fmt::format("{}{})", signature.parameters.empty() ? "" : ", ", addedParameters(signature)));
        if (_tokens[declaration.end].text != "{")
            return;
        std::string statements = "{";
        for (std::size_t i = 0; i < signature.parameters.size(); ++i) {
            // Through its address, since the pointer itself may be const.
            if (const Parameter& parameter = signature.parameters[i];
                !addressSpace(parameter).empty() && !parameter.name.empty())
                statements += fmt::format(" *({} char* __private*)&{} -= jcl_base_{};", addressSpace(parameter),
                                          parameter.name, i);
        }
        _edits.replace(_tokens[declaration.end], statements);
    }

    /// Makes the frame the first parameter or argument of the function that is named there.
    void passFrame(std::size_t at) {
        if (saysVoid(at))
            _edits.replace(_tokens[at + 2], "");
        _edits.replace(_tokens[at + 1],
                       fmt::format("({}jcl_frame_{}", _outline.declaration(at) != nullptr ? "jcl_frame " : "",
                                   saysVoid(at) || _tokens[at + 2].text == ")" ? "" : ", "));
    }

    const std::string& _text;
    const std::vector<Token> _tokens;
    const Outline _outline;
    const Outline::Names _framed;
    std::map<std::string_view, std::vector<std::size_t>> _uses; // the declarations and calls of each function
    Edits _edits;
    std::string _wrappers;
};

} // namespace

std::string splitName(std::size_t kernel) {
    return fmt::format("jcl_{}_", kernel);
}

std::vector<Parameter*> opaqueParameters(std::vector<Signature>& signatures) {
    std::vector<Parameter*> parameters;
    for (Signature& signature : signatures) {
        for (Parameter& parameter : signature.parameters) {
            if (!BuiltinType::parse(parameter.typeName) && parameter.space != Parameter::Space::Unsupported &&
                parameter.typeName != "void" && parameter.typeName.find_first_of("[(*") == std::string::npos)
                parameters.push_back(&parameter);
        }
    }
    return parameters;
}

std::string rewriteForSplitting(const std::string& text, std::vector<Signature>& signatures) {
    Rewriter rewriter(text);
    for (std::size_t i = 0; i < signatures.size(); ++i)
        rewriter.addKernel(signatures[i], splitName(i));
    return rewriter.finish() + typeProbeOf(signatures);
}

std::string fillEmptyKernels(const std::string& text) {
    const std::vector<Token> tokens = tokenize(text);
    Edits edits;
    bool inKernel = false;
    for (std::size_t i = 0; i + 4 < tokens.size(); ++i) {
        const std::string_view word = tokens[i].text;
        inKernel = word == "kernel" || word == "__kernel" || (inKernel && word != "{" && word != ";");
        if (!inKernel || word != "void" || tokens[i + 2].text != "(")
            continue;
        if (tokens[i + 3].text == ")")
            edits.replace(tokens[i + 3], fmt::format("int {})", fillerName));
        else if (tokens[i + 3].text == "void" && tokens[i + 4].text == ")")
            edits.replace(tokens[i + 3], fmt::format("int {}", fillerName));
    }
    return edits.applyTo(text);
}

} // namespace jcl::source
