#include <jcl/source/KernelDeclarations.h>

#include <jcl/source/Outline.h>

#include <algorithm>

namespace jcl::source {
namespace {

using Space = protocol::Parameter::Space;

/// What one declaration, or one word of it, tells.
struct Declared {
    Space space = Space::Value;
    bool isPointer = false;
    std::string_view name = {};
};

/// Reads the parameters and typedefs of one program.
class Declarations {
public:
    explicit Declarations(Tokens tokens) : _tokens(tokens), _partners(partnersOf(tokens)) {
        for (std::size_t i = 0; i < tokens.size(); i = _partners[i] + 1) {
            if (tokens[i].text != "typedef")
                continue;
            const std::size_t first = i;
            i = next(";", i, tokens.size() - 1);
            const Declared type = read(first, i);
            _meanings[type.name] = type;
        }
    }

    [[nodiscard]] std::vector<protocol::Parameter> parametersOf(const Outline::Use& function) const {
        std::vector<protocol::Parameter> parameters;
        for (std::size_t first = function.name + 2, end = 0; first < function.close; first = end + 1) {
            end = next(",", first, function.close);
            if (const Declared one = read(first, end); one.name != "void")
                parameters.push_back({std::string(one.name), {}, one.isPointer ? one.space : Space::Value});
        }
        return parameters;
    }

private:
    /// The next such token that is outside any further brackets, or else `end`.
    [[nodiscard]] std::size_t next(std::string_view text, std::size_t at, std::size_t end) const {
        while (at < end && _tokens[at].text != text)
            at = _partners[at] + 1;
        return std::min(at, end);
    }

    [[nodiscard]] Declared read(std::size_t first, std::size_t end) const {
        Declared declared;
        for (std::size_t i = first; i < end; ++i) {
            const std::string_view text = _tokens[i].directive == 0 ? _tokens[i].text : "";
            if (text.starts_with("__attribute")) {
                i = _partners[i + 1];
                continue;
            }
            if (const auto meaning = _meanings.find(text); meaning != _meanings.end()) {
                declared.space = declared.space == Space::Value ? meaning->second.space : declared.space;
                declared.isPointer = declared.isPointer || meaning->second.isPointer;
            }
            if (!text.empty() && _tokens[i].isWord())
                declared.name = text;
            if (text == "[" || text == "{")
                i = _partners[i];
        }
        return declared;
    }

    Tokens _tokens;
    std::vector<std::size_t> _partners;
    std::map<std::string_view, Declared> _meanings{{"global", {Space::Global}},     {"__global", {Space::Global}},
                                                   {"local", {Space::Local}},       {"__local", {Space::Local}},
                                                   {"constant", {Space::Constant}}, {"__constant", {Space::Constant}},
                                                   {"*", {Space::Value, true}},     {"[", {Space::Value, true}}};
};

} // namespace

std::vector<protocol::Signature> declaredKernels(const std::string& preprocessed) {
    const std::vector<Token> tokens = tokenize(preprocessed);
    const Outline outline(tokens);
    const Declarations declarations(tokens);
    std::vector<protocol::Signature> signatures;
    for (const std::string_view name : outline.kernels()) {
        protocol::Signature& signature = signatures.emplace_back();
        signature.name = name;
        signature.parameters =
            declarations.parametersOf(*std::ranges::find_if(outline.uses().at(name), &Outline::Use::body));
    }
    return signatures;
}

} // namespace jcl::source
