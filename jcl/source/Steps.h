#pragma once

#include <jcl/source/Outline.h>

namespace jcl::source {

/// A preprocessed program's *steps*: its functions that take a `jcl_object`, or mention `jcl_cached`, or call one that
/// does. Every edit keeps the numbers of the lines.
class Steps {
public:
    struct Parameter {
        std::string name;
        std::string text;       ///< All of its declaration.
        std::string objectType; ///< Empty unless it is a `jcl_object`.

        bool cached = false;

        bool operator==(const Parameter&) const = default;
    };

    /// For each object, by its name, what a step that takes it needs to have before it.
    using Declarations = std::map<std::string, std::string>;

    /// Whether the text may have any.
    static bool mayBeIn(const std::string& text);

    /// The text must outlive this object.
    explicit Steps(const std::string& text);

    /// Of any function. Throws ArgumentError if there is none of that name, or they cannot be told.
    [[nodiscard]] std::vector<Parameter> parametersOf(const std::string& function) const;

    /// The text without the steps that need an object, which is plain OpenCL C.
    [[nodiscard]] std::string withoutSteps() const;

    /// The text with only that step and those that it calls. For an object NAME, they take a `jcl_object_NAME` and call
    /// `jcl_fold_NAME`. Throws ArgumentError if they do what a step may not.
    [[nodiscard]] std::string withStep(const std::string& function, const Declarations& declarations) const;

private:
    [[nodiscard]] bool isStep(const Outline::Use& use) const;
    [[nodiscard]] std::vector<Parameter> parametersOf(const Outline::Use& use) const;
    [[nodiscard]] static Parameter parameterOf(Tokens tokens, std::string_view function);
    [[nodiscard]] bool isNeeded(const Outline::Use& use, const std::string& function) const;
    void remove(const Outline::Use& use, Edits& edits) const;
    void adapt(const Outline::Use& use, const Declarations& declarations, Edits& edits) const;
    void nameFolds(Edits& edits) const;

    const std::string& _text;
    const std::vector<Token> _tokens;
    const Outline _outline;
    const Outline::Names _steps;
};

} // namespace jcl::source
