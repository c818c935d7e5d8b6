#include <jcl/cli/job/Expression.h>

#include <jcl/Error.h>
#include <jcl/cli/job/Suggestion.h>

#include <Poco/Ascii.h>
#include <fmt/core.h>

#include <algorithm>

namespace jcl::cli {
namespace {

bool isNameLetter(char letter) {
    return Poco::Ascii::isAlphaNumeric(letter) || letter == '_';
}

/// Evaluates by recursive descent, one function for each level of precedence.
class Evaluator {
public:
    Evaluator(std::string_view text, Names& names) : _text(text), _rest(text), _names(names) {}

    Number all() {
        const Number value = sum();
        skipSpace();
        if (!_rest.empty())
            expected("+, -, * or /");
        return value;
    }

private:
    Number sum() {
        for (Number value = product();;) {
            if (accept('+'))
                value = value + product();
            else if (accept('-'))
                value = value - product();
            else
                return value;
        }
    }

    Number product() {
        for (Number value = factor();;) {
            if (accept('*'))
                value = value * factor();
            else if (accept('/'))
                value = value / factor();
            else
                return value;
        }
    }

    /// Low, because each name in an expression may have an expression of its own, nested on the same stack.
    Number factor() {
        constexpr std::size_t deepest = 32;
        if (_depth++ > deepest)
            throw ArgumentError(fmt::format("an expression is nested at most {} deep; name its parts", deepest));
        const Number value = bareFactor();
        --_depth;
        return value;
    }

    Number bareFactor() {
        if (accept('-'))
            return -factor();
        if (accept('+'))
            return factor();
        if (accept('('))
            return sumBefore(')');
        if (!_rest.empty() && (Poco::Ascii::isDigit(_rest[0]) || _rest[0] == '.'))
            return number();
        const std::string word = name("a number or a name");
        if (accept('('))
            return call(word);
        if (accept('.'))
            return property(word);
        return _names.parameter(word);
    }

    Number number() {
        std::size_t length = 1;
        for (; length < _rest.size(); ++length) {
            const char letter = _rest[length];
            const bool afterExponent = _rest[length - 1] == 'e' || _rest[length - 1] == 'E';
            if (!isNameLetter(letter) && letter != '.' && !(afterExponent && (letter == '+' || letter == '-')))
                break;
        }
        return Number::parse(take(length));
    }

    Number call(const std::string& function) {
        const std::vector<std::string_view> functions{"floor", "max", "min", "pow", "roundUp", "sqrt"};
        if (std::ranges::find(functions, function) == functions.end())
            throw ArgumentError(unknownName("function", function, functions));
        if (function == "floor")
            return sumBefore(')').floor();
        if (function == "sqrt")
            return sumBefore(')').sqrt();
        const Number first = sumBefore(',');
        const Number second = sumBefore(')');
        if (function == "pow")
            return first.pow(second);
        if (function == "roundUp")
            return first.roundUp(second);
        return function == "min" ? std::min(first, second) : std::max(first, second);
    }

    Number property(const std::string& buffer) {
        const data::Layout& layout = _names.layout(buffer);
        const std::string word = name("shape or size");
        if (word == "size")
            return Number::integer(layout.count());
        if (word != "shape")
            throw ArgumentError(unknownName("property", word, {"shape", "size"}));
        require('[');
        const Number index = sumBefore(']');
        const Number::Integer rank = layout.shape.size();
        const Number::Integer at = index.within(INT64_MIN, UINT64_MAX);
        if (at < -rank || at >= rank)
            throw ArgumentError(fmt::format("{} is {}, so it has no shape[{}]", buffer, layout.text(), index.text()));
        return Number::integer(layout.shape[static_cast<std::size_t>(at < 0 ? at + rank : at)]);
    }

    Number sumBefore(char end) {
        const Number value = sum();
        require(end);
        return value;
    }

    std::string name(std::string_view what) {
        skipSpace();
        const auto length = static_cast<std::size_t>(std::ranges::find_if_not(_rest, isNameLetter) - _rest.begin());
        if (length == 0)
            expected(what);
        return std::string(take(length));
    }

    bool accept(char symbol) {
        skipSpace();
        return _rest.starts_with(symbol) && !take(1).empty();
    }

    void require(char symbol) {
        if (!accept(symbol))
            expected(fmt::format("'{}'", symbol));
    }

    std::string_view take(std::size_t length) {
        const std::string_view token = _rest.substr(0, length);
        _rest.remove_prefix(token.size());
        return token;
    }

    void skipSpace() { take(_rest.find_first_not_of(" \t\r\n")); }

    [[noreturn]] void expected(std::string_view what) const {
        throw ArgumentError(fmt::format("in \"{}\", expected {} {}", _text, what,
                                        _rest.empty() ? "at the end" : fmt::format("before \"{}\"", _rest)));
    }

    std::string_view _text;
    std::string_view _rest;
    Names& _names;
    std::size_t _depth = 0;
};

} // namespace

Number evaluate(std::string_view expression, Names& names) {
    constexpr std::size_t longest = 256;
    if (expression.size() > longest)
        throw ArgumentError(fmt::format("an expression has at most {} characters; name its parts", longest));
    return Evaluator(expression, names).all();
}

bool isIdentifier(std::string_view text) {
    return !text.empty() && !Poco::Ascii::isDigit(text[0]) && std::ranges::all_of(text, isNameLetter);
}

} // namespace jcl::cli
