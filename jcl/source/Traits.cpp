#include <jcl/source/Traits.h>

#include <jcl/source/Outline.h>
#include <jcl/source/TypeNames.h>

#include <algorithm>

namespace jcl::source {
namespace {

/// Finds a variable that outlasts a launch. That is simpler than in C, since OpenCL has no pointers to functions.
class VariableSearch {
public:
    explicit VariableSearch(Tokens tokens) : _tokens(tokens), _partners(partnersOf(tokens)) {}

    /// Null if there is none.
    const Token* first() {
        for (std::size_t i = 0; i < _tokens.size(); ++i) {
            if (_tokens[i].directive != 0 || _tokens[i].text == ";" || _tokens[i].text == "}")
                continue;
            const std::size_t start = i;
            if (declaresVariable(i))
                return &_tokens[start];
            for (std::size_t inner = start + 1; inner < i; ++inner) {
                const std::string_view before = _tokens[inner - 1].text;
                if (std::size_t end = inner; _tokens[inner].text == "mutable" ||
                                             (_tokens[inner].text == "static" && before != "[" && before != ">" &&
                                              !_fixed.contains(before) && declaresVariable(end)))
                    return &_tokens[inner];
            }
        }
        return nullptr;
    }

private:
    /// Reads one declaration, and leaves `at` on its last token. Returns whether it is of a variable that can change.
    bool declaresVariable(std::size_t& at) {
        static const auto& others = *new std::set<std::string_view>{"typedef",  "namespace",     "using",
                                                                    "template", "static_assert", "_Static_assert"};
        static const auto& tags = *new std::set<std::string_view>{"struct", "union", "enum", "class"};
        bool fixed = false;
        bool isOther = false;
        bool isFunction = false;
        bool initialized = false;
        bool tagged = false; // the next word is a tag
        std::string_view name;
        const std::string_view first = _tokens[at].text;
        for (; at + 1 < _tokens.size() && _tokens[at].text != ";";
             at = std::min(_partners[at] + 1, _tokens.size() - 1)) {
            const Token& token = _tokens[at];
            if (token.text == "=" && !isOther && name != "operator") {
                initialized = true;
                isFunction = isFunction && (_tokens[at + 1].text == "delete" || _tokens[at + 1].text == "default");
            }
            if (initialized && token.text == "(" && mentions(at, "[") && !mentions(at, "const") &&
                (mentions(at, "global") || mentions(at, "__global")))
                fixed = false; // a compound literal is a variable of its own
            if (token.directive != 0 || initialized)
                continue;
            if (token.text == "{" && (first == "namespace" || _tokens[at - 1].text.starts_with('"')))
                return false; // what it holds is at program scope too
            if (token.text == "{" && isFunction) {
                at = _partners[at];
                return false;
            }
            if (token.text.starts_with("__attribute") || token.text.starts_with("__asm") || token.text == "asm") {
                fixed = mentions(++at, "opencl_constant") || fixed;
                continue;
            }
            isFunction = isFunction || token.text == "operator" ||
                         (token.text == "(" && std::isdigit(static_cast<unsigned char>(_tokens[at + 1].text[0])) == 0);
            isOther = isOther || others.contains(token.text) || (token.text == ":" && first == "enum");
            fixed = _fixed.contains(token.text) || (fixed && token.text != "*");
            if (token.isWord() && !tagged && !tags.contains(token.text))
                name = token.text;
            else if (token.text == "{")
                name = {};
            tagged = tags.contains(token.text);
        }
        if (first == "typedef" && fixed)
            _fixed.insert(name);
        return !name.empty() && !fixed && !isOther && !isFunction;
    }

    /// Whether the word appears inside the brackets that begin at `open`.
    [[nodiscard]] bool mentions(std::size_t open, std::string_view word) const {
        return std::ranges::count(_tokens.subspan(open, _partners[open] - open), word, &Token::text) != 0;
    }

    const Tokens _tokens;
    const std::vector<std::size_t> _partners;
    /// The words that keep a variable from changing.
    std::set<std::string_view> _fixed{"constant", "__constant", "const", "constexpr", "sampler_t"};
};

/// The atomics whose order can affect results: those that store, and those whose return value is used somewhere.
Outline::Names revealingAtomics(Tokens tokens) {
    const std::vector<std::size_t> partners = partnersOf(tokens);
    std::vector<bool> endsPrefix(tokens.size()); // as in `if (a)` and `(void)`, after which a value is dropped
    Outline::Names names;
    for (std::size_t i = 1; i + 2 < tokens.size(); ++i) {
        const std::string_view word = tokens[i].text;
        const std::string_view before = tokens[i - 1].text;
        if (word == "(" && (before == "if" || before == "for" || before == "while" || tokens[i + 1].text == "void"))
            endsPrefix[partners[i]] = true;
        const auto has = [word](const char* part) { return word.find(part) != std::string_view::npos; };
        const bool isAtomic = word.starts_with("atomic_") || word.starts_with("atom_") || word.starts_with("__sync_") ||
                              has("_atomic_") || word == "asm" || word.starts_with("__asm");
        if (!isAtomic || (tokens[i + 1].text != "(" && !has("asm")))
            continue;
        const std::size_t after = partners[i + 1] + 1;
        const bool dropped =
            (before == ";" || before == "{" || before == "}" || before == "else" || endsPrefix[i - 1]) &&
            after < tokens.size() && tokens[after].text == ";";
        if (!dropped || has("xchg") || has("exchange") || has("store") || has("asm"))
            names.insert(word);
    }
    return names;
}

std::set<std::string, std::less<>> orderDependentIn(Tokens tokens) {
    const Outline::Names atomics = revealingAtomics(tokens);
    if (atomics.empty())
        return {};
    const Outline::Names names =
        Outline(tokens).reaching([&](std::string_view word) { return atomics.contains(word); });
    // C++ has implicit calls, so there any function may reach the atomics.
    const bool isCxx = std::ranges::any_of(tokens, [](const Token& token) {
        return token.text == "namespace" || token.text == "class" || token.text == "operator" ||
               token.text == "template" || token.text == "::";
    });
    if (isCxx || names.empty())
        return {std::string()};
    return {names.begin(), names.end()};
}

} // namespace

protocol::SourceTraits traitsOf(const std::string& text) {
    constexpr std::uint64_t widest = 128;
    const std::vector<Token> tokens = tokenize(text);
    protocol::SourceTraits traits{.alignment = 8,
                                  .keepsState = VariableSearch(tokens).first() != nullptr,
                                  .orderDependent = orderDependentIn(tokens)};
    for (const Token& token : tokens) {
        const std::string_view word = token.text;
        if (!token.isWord())
            continue;
        traits.prints = traits.prints || word == "printf";
        if (const auto type = BuiltinType::parse(word))
            traits.alignment = std::max(traits.alignment, type->size());
        else if (word == "aligned" || word == "ext_vector_type")
            traits.alignment = widest;
    }
    return traits;
}

protocol::SourceTraits traitsOf(const protocol::ProgramSource& source) {
    protocol::SourceTraits all{.alignment = 8};
    for (const protocol::ProgramSource::Unit& unit : source.units) {
        for (const protocol::Reading& reading : unit.readings) {
            protocol::SourceTraits one = traitsOf(reading.failed ? "" : reading.text);
            all.prints = all.prints || one.prints;
            all.alignment = std::max(all.alignment, one.alignment);
            all.keepsState = all.keepsState || one.keepsState;
            all.orderDependent.merge(one.orderDependent);
        }
    }
    if (source.units.size() > 1 && !all.orderDependent.empty()) // any kernel may call those of another unit
        all.orderDependent.emplace();
    return all;
}

std::uint64_t lineOfLastingVariable(const std::string& text) {
    const std::vector<Token> tokens = tokenize(text);
    const Token* found = VariableSearch(tokens).first();
    return found == nullptr ? 0 : 1 + std::count(text.data(), found->begin(), '\n');
}

} // namespace jcl::source
