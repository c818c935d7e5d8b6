#pragma once

#include <jcl/source/Tokens.h>

#include <deque>
#include <memory>
#include <optional>

namespace jcl::source {

/// The program's own macros, expanded as C's preprocessor would. Those of the driver are left for the driver.
class Macros {
public:
    /// `source` is the text whose lines `__LINE__` counts. It and all tokens must outlive this object.
    explicit Macros(std::string_view source) : _source(source) {}

    /// Takes what follows `#define`.
    void define(Tokens definition);
    void undefine(std::string_view name) { _macros.erase(name); }

    /// The tokens on one line. Throws BuildError for a call that does not end, or a result that is too long.
    std::string expand(Tokens tokens);

private:
    struct Macro {
        std::optional<std::vector<std::string_view>> parameters;
        bool variadic = false;
        Tokens body;
    };
    /// The macros from which a token came, and which it cannot call again.
    struct Origin {
        std::string_view macro;
        std::shared_ptr<const Origin> outer;
    };
    struct Item {
        std::string_view text;
        bool spaced = false;
        std::shared_ptr<const Origin> origin = {};
        bool spent = false; // it named a macro from which it came
    };
    using Items = std::vector<Item>;

    Items expand(Items input, int depth);
    static std::vector<Items> takeArguments(Items& reversed, const Macro& macro, std::shared_ptr<const Origin>& origin);
    Items substitute(const Macro& macro, const std::vector<Items>& arguments, int depth);
    Item quoted(const Items& items);
    std::string_view keep(std::string text) { return _made.emplace_back(std::move(text)); }

    const std::string_view _source;
    std::map<std::string_view, Macro> _macros;
    std::deque<std::string> _made;
    const char* _place = nullptr; // of the last token taken from the source
    std::size_t _counter = 0;
    std::size_t _steps = 0;
};

} // namespace jcl::source
