#pragma once

#include <jcl/source/Outline.h>

namespace jcl::source {

/// The *element functions* of a preprocessed program: those that take a `jcl_object`, or mention `jcl_cached`, or call
/// another element function. Every edit keeps the numbers of the lines.
class ElementFunctions {
public:
    struct Parameter {
        std::string name;
        std::string text;       ///< All of its declaration.
        std::string objectType; ///< Empty unless it is a `jcl_object`.

        bool cached = false;

        bool operator==(const Parameter&) const = default;
    };

    /// For each reduction object, by name, the declarations that must precede a function that takes it.
    using Declarations = std::map<std::string, std::string>;

    /// Whether the text may have any element function.
    static bool mayBeIn(const std::string& text);

    /// The text must outlive this object.
    explicit ElementFunctions(const std::string& text);

    /// Works for any function. Throws ArgumentError if there is none of that name, or its parameters are unclear.
    [[nodiscard]] std::vector<Parameter> parametersOf(const std::string& function) const;

    /// The text without the functions that need a reduction object, which leaves plain OpenCL C.
    [[nodiscard]] std::string plainText() const;

    /// The text with no element functions but `function` and those that it calls. For an object NAME, they take a
    /// `jcl_object_NAME` and call `jcl_fold_NAME`. Throws ArgumentError if they break the rules for such functions.
    [[nodiscard]] std::string textFor(const std::string& function, const Declarations& declarations) const;

private:
    [[nodiscard]] bool isElementFunction(const Outline::Use& use) const;
    [[nodiscard]] std::vector<Parameter> parametersOf(const Outline::Use& use) const;
    [[nodiscard]] static Parameter parameterOf(Tokens tokens, std::string_view function);
    [[nodiscard]] bool isNeeded(const Outline::Use& use, const std::string& function) const;
    void remove(const Outline::Use& use, Edits& edits) const;
    void adapt(const Outline::Use& use, const Declarations& declarations, Edits& edits) const;
    void nameFolds(Edits& edits) const;

    const std::string& _text;
    const std::vector<Token> _tokens;
    const Outline _outline;
    const Outline::Names _functions;
};

} // namespace jcl::source
