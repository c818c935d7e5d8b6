#include <jcl/source/Splitter.h>

#include <jcl/source/Outline.h>
#include <kernels/Embedded.h>

#include <fmt/format.h>

#include <algorithm>

namespace jcl::source {
namespace {

using protocol::Parameter;
using protocol::Signature;
using Renames = std::map<std::string_view, std::string>;

/// Renames functions, and hands the frame down as the first argument of those that need it.
std::string threadFrame(const std::string& text, const std::vector<Token>& tokens, const Outline& outline,
                        const Outline::Names& framed, const Renames& renames) {
    std::string result;
    const char* done = text.data();
    const auto replace = [&](const char* begin, const char* end, std::string_view with) {
        result.append(done, begin).append(with);
        done = end;
    };
    for (std::size_t i = 0; i + 3 < tokens.size(); ++i) {
        const Token& name = tokens[i];
        if (tokens[i + 1].text != "(" || !outline.functions().contains(name.text))
            continue;
        if (const auto renamed = renames.find(name.text); renamed != renames.end())
            replace(name.text.data(), name.end(), renamed->second);
        if (!framed.contains(name.text))
            continue;
        const bool saysVoid = tokens[i + 2].text == "void" && tokens[i + 3].text == ")";
        replace(tokens[i + 1].end(), tokens[saysVoid ? i + 2 : i + 1].end(),
                fmt::format("{}jcl_frame_{}", outline.declares(i) ? "jcl_frame " : "",
                            saysVoid || tokens[i + 2].text == ")" ? "" : ", "));
    }
    return result.append(done, text.data() + text.size());
}

std::string wrapperOf(const Signature& signature, const std::string& name, const std::string& body, bool framed) {
    std::string parameters;
    std::vector<std::string> arguments;
    if (framed)
        arguments.emplace_back("jcl_frame_");
    for (std::size_t i = 0; i < signature.parameters.size(); ++i) {
        const Parameter& parameter = signature.parameters[i];
        const std::string space = parameter.space == Parameter::Space::Constant ? "__constant" : "__global";
        if (parameter.space == Parameter::Space::Value) {
            parameters += fmt::format("{} jcl_{}, ", parameter.typeName, i);
            arguments.push_back(fmt::format("jcl_{}", i));
        } else if (parameter.space == Parameter::Space::Local) { // drivers align local memory as its type asks
            parameters += fmt::format("__local ulong4* jcl_{}, ", i);
            arguments.push_back(fmt::format("(__local void*)jcl_{}", i));
        } else {
            parameters += fmt::format("{0} {1} jcl_{2}, ulong jcl_{2}_base, ", space,
                                      parameter.readOnlyAndUnaliased ? "const char* restrict" : "char*", i);
            arguments.push_back(fmt::format("({0} void*)(jcl_{1} - jcl_{1}_base)", space, i));
        }
    }
    const std::string attribute =
        signature.requiredGroup[0] == 0
            ? ""
            : fmt::format("__attribute__((reqd_work_group_size({}))) ", fmt::join(signature.requiredGroup, ", "));
    return fmt::format("{}__kernel void {}({}jcl_frame jcl_frame_) {{ {}({}); }}\n", attribute, name, parameters, body,
                       fmt::join(arguments, ", "));
}

std::string typeProbeOf(std::vector<Signature>& signatures) {
    std::string statements;
    for (const Parameter* parameter : opaqueParameters(signatures))
        statements += fmt::format("*jcl_out++ = sizeof({0}); *jcl_out++ = JCL_TYPE_CODE({0});\n", parameter->typeName);
    return fmt::format("__kernel void {}(__global ulong* jcl_out) {{\n{}}}\n", typeProbeName, statements);
}

} // namespace

std::string wrapperName(std::size_t kernel) {
    return fmt::format("jcl_{}_", kernel);
}

std::vector<Parameter*> opaqueParameters(std::vector<Signature>& signatures) {
    std::vector<Parameter*> parameters;
    for (Signature& signature : signatures) {
        for (Parameter& parameter : signature.parameters) {
            if (parameter.scalar == Scalar::Opaque && parameter.space != Parameter::Space::Unsupported &&
                parameter.typeName != "void" && parameter.typeName.find_first_of("[(*") == std::string::npos)
                parameters.push_back(&parameter);
        }
    }
    return parameters;
}

std::string rewriteForSplitting(const std::string& text, std::vector<Signature>& signatures) {
    const std::vector<Token> tokens = tokenize(text);
    const Outline outline(tokens);
    const Outline::Names framed = outline.reaching(
        {"get_global_offset", "get_global_size", "get_num_groups", "get_group_id", "get_global_linear_id"});

    Renames renames;
    std::string wrappers;
    for (std::size_t i = 0; i < signatures.size(); ++i) {
        Signature& signature = signatures[i];
        const bool seen = outline.functions().contains(signature.name);
        if (std::ranges::count(signature.parameters, Parameter::Space::Unsupported, &Parameter::space) != 0)
            signature.splitObstacle = "it takes an image, a sampler or a pipe";
        else if (!seen && signature.localBytes != 0)
            signature.splitObstacle = "a macro declares it, and it has local variables";
        if (!signature.splitObstacle.empty())
            continue;
        // Oclgrind gives a kernel the local variables whose names begin with its own.
        if (seen)
            renames[signature.name] = wrapperName(i) + "body";
        wrappers += wrapperOf(signature, wrapperName(i), seen ? renames[signature.name] : signature.name,
                              seen && framed.contains(signature.name));
    }
    return fmt::format("{}{}\n{}{}", kernels::source("split"), threadFrame(text, tokens, outline, framed, renames),
                       wrappers, typeProbeOf(signatures));
}

} // namespace jcl::source
