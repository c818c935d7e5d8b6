#include <jcl/source/Splitter.h>

#include <jcl/source/Outline.h>
#include <jcl/source/TypeNames.h>
#include <kernels/Embedded.h>

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace jcl::source {
namespace {

using protocol::Parameter;
using protocol::Signature;
using namespace std::string_view_literals;

constexpr std::array frameWords{"get_global_id"sv, "get_global_size"sv, "get_num_groups"sv, "get_group_id"sv,
                                "get_global_linear_id"sv};

bool isGroupWord(std::string_view word) {
    constexpr std::array parts{"get_local_"sv, "get_group_id"sv, "get_num_groups"sv, "get_enqueued_"sv,
                               "barrier"sv,    "work_group_"sv,  "sub_group"sv};
    return word == "local" || word == "__local" ||
           std::ranges::any_of(parts, [&](std::string_view part) { return word.find(part) != std::string_view::npos; });
}

/// Whether the word may reveal a work-item's position in its launch in a way that cannot be rewritten: assembly, a
/// vendor's intrinsic, or a function called by its mangled name.
bool bypassesFrame(std::string_view word) {
    constexpr std::array prefixes{"__asm"sv,           "__nvvm_read"sv,  "__builtin_ptx_"sv, "__builtin_amdgcn_"sv,
                                  "__builtin_r600_"sv, "__ockl_get_"sv,  "__spirv_"sv,       "__builtin_IB_get"sv,
                                  "_group_id_"sv,      "_num_groups_"sv, "_global_offset_"sv};
    return word == "asm" || (word.starts_with("_Z") && word.find("get_") != std::string_view::npos) ||
           std::ranges::any_of(prefixes, [&](std::string_view prefix) { return word.starts_with(prefix); });
}

/// Empty for a parameter that is no pointer into a buffer.
std::string_view addressSpace(const Parameter& parameter) {
    if (parameter.space == Parameter::Space::Constant)
        return "__constant";
    return parameter.space == Parameter::Space::Global ? "__global" : "";
}

/// Rewrites the kernels of one preprocessed program for splitting.
class Rewriter {
public:
    explicit Rewriter(const std::string& text) : _text(text), _tokens(tokenize(text)), _outline(_tokens) {}

    std::string rewrite(std::vector<Signature>& signatures) {
        const Outline::Names observing = _outline.reaching(isGroupWord);
        const Outline::Names bypassing = _outline.reaching(bypassesFrame);
        const bool allBypass = bypassesOutsideFunctions();
        Outline::Names kernels;
        for (Signature& signature : signatures) {
            const auto uses = _outline.uses().find(signature.name);
            if (uses == _outline.uses().end())
                signature.splitObstacle = "its definition was not found";
            else if (allBypass || bypassing.contains(signature.name))
                signature.splitObstacle = "it uses assembly or a vendor's built-in, which may tell its work-group";
            if (uses == _outline.uses().end())
                continue;
            signature.observesGroup =
                observing.contains(signature.name) ||
                std::ranges::count(signature.parameters, Parameter::Space::Local, &Parameter::space) != 0;
            kernels.insert(uses->first);
            for (const Outline::Use& use : uses->second)
                changeKernel(signature, use);
        }
        const auto needsFrame = [&](std::string_view word) {
            return kernels.contains(word) || std::ranges::count(frameWords, word) != 0;
        };
        std::string ownVersions;
        for (const std::string_view function : _outline.reaching(needsFrame)) {
            if (std::ranges::count(frameWords, function) != 0)
                ownVersions += fmt::format("#undef {}\n", function);
            if (!kernels.contains(function))
                std::ranges::for_each(_outline.uses().at(function), [this](const Outline::Use& use) {
                    append(use, use.declares ? "jcl_frame jcl_frame_" : "jcl_frame_");
                });
        }
        return fmt::format("{}{}#line 1\n{}", kernels::source("split"), ownVersions, _edits.applyTo(_text));
    }

private:
    /// Whether a declaration has an asm label, which can make any function bypass the frame.
    [[nodiscard]] bool bypassesOutsideFunctions() const {
        const std::vector<std::size_t> partners = partnersOf(_tokens);
        for (std::size_t i = 0; i < _tokens.size(); i = partners[i] + 1) {
            if (_tokens[i].text == "asm" || _tokens[i].text.starts_with("__asm"))
                return true;
        }
        return false;
    }

    /// Adds to the end of the parameters or arguments.
    void append(const Outline::Use& use, const std::string& more) {
        const bool saysVoid = use.close == use.name + 3 && _tokens[use.name + 2].text == "void";
        if (saysVoid)
            _edits.replace(_tokens[use.name + 2], "");
        _edits.replace(_tokens[use.close],
                       fmt::format("{}{})", saysVoid || use.close == use.name + 2 ? "" : ", ", more));
    }

    [[nodiscard]] bool isArray(const Parameter& parameter, const Outline::Use& use) const {
        for (std::size_t i = use.name + 2; i < use.close; ++i) {
            if (_tokens[i].text == parameter.name && _tokens[i + 1].text == "[")
                return true;
        }
        return false;
    }

    void changeKernel(const Signature& signature, const Outline::Use& use) {
        std::string added;
        std::string statements;
        for (std::size_t i = 0; i < signature.parameters.size(); ++i) {
            const Parameter& parameter = signature.parameters[i];
            if (addressSpace(parameter).empty())
                continue;
            added += use.declares ? fmt::format("ulong jcl_base_{}, ", i) : "0, ";
            // Change the pointer through its address, since it may be const. NVIDIA gets an array's address wrong.
            const char* move = isArray(parameter, use) ? "{1} = ({0} void*)(({0} char*){1} - jcl_base_{2}); "
                                                       : "*({0} char* __private*)&{1} -= jcl_base_{2}; ";
            if (!parameter.name.empty())
                statements += fmt::format(fmt::runtime(move), addressSpace(parameter), parameter.name, i);
        }
        append(use, added + (use.declares ? "jcl_frame jcl_frame_" : "jcl_frame_"));
        if (use.body == 0)
            return;
        std::size_t last = use.body; // the last token of the pragmas that must come first in a block
        while (last + 3 < _tokens.size() && _tokens[last + 1].directive != 0 &&
               (_tokens[last + 3].text == "OPENCL" || _tokens[last + 3].text == "STDC")) {
            for (++last; last + 1 < _tokens.size() && _tokens[last + 1].directive == _tokens[last].directive;)
                ++last;
        }
        if (last != use.body)
            statements =
                fmt::format("\n{}\n#line {}", statements, std::count(_text.data(), _tokens[last].end(), '\n') + 2);
        _edits.replace(_tokens[last], fmt::format("{}{}", _tokens[last].text, statements));
    }

    const std::string& _text;
    const std::vector<Token> _tokens;
    const Outline _outline;
    Edits _edits;
};

} // namespace

std::string rewriteForSplitting(const std::string& preprocessed, std::vector<Signature>& signatures) {
    return Rewriter(preprocessed).rewrite(signatures);
}

std::vector<Parameter*> opaqueParameters(std::vector<Signature>& signatures, bool pointers) {
    std::vector<Parameter*> parameters;
    for (Signature& signature : signatures) {
        for (Parameter& parameter : signature.parameters) {
            if (!BuiltinType::parse(parameter.typeName) && !parameter.isForImages() &&
                (pointers || parameter.space == Parameter::Space::Value) && parameter.typeName != "void" &&
                parameter.typeName.find_first_of("[(*") == std::string::npos)
                parameters.push_back(&parameter);
        }
    }
    return parameters;
}

std::string typeProbeOf(const std::vector<Parameter*>& parameters) {
    std::string statements;
    for (const Parameter* parameter : parameters)
        statements += fmt::format("*jcl_out++ = sizeof({0}); *jcl_out++ = JCL_TYPE_CODE({0});\n", parameter->typeName);
    return fmt::format("\n__kernel void {}(__global ulong* jcl_out) {{\n{}}}\n", typeProbeName, statements);
}

std::string fillEmptyKernels(const std::string& text) {
    const std::vector<Token> tokens = tokenize(text);
    Edits edits;
    const Outline outline(tokens);
    for (const std::string_view name : outline.kernels()) {
        for (const Outline::Use& use : outline.uses().at(name)) {
            const std::string filler = use.declares ? "int jcl_filler_" : "0";
            if (use.close == use.name + 2)
                edits.replace(tokens[use.close], filler + ")");
            else if (use.close == use.name + 3 && tokens[use.name + 2].text == "void")
                edits.replace(tokens[use.name + 2], filler);
        }
    }
    return edits.applyTo(text);
}

std::size_t sizeOfAdded(std::string_view parameter) {
    if (parameter == "jcl_frame_")
        return sizeof(Frame);
    if (parameter == "jcl_filler_")
        return sizeof(std::int32_t);
    return parameter.starts_with("jcl_base_") ? sizeof(std::uint64_t) : 0;
}

} // namespace jcl::source
