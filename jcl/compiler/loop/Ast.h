#pragma once

#include <jcl/compiler/loop/Untranslatable.h>

#include <clang-c/Index.h>

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace jcl::compiler {

/// Also disposes of the CXString.
std::string toString(CXString text);

/// A C string literal with these bytes.
std::string stringLiteralOf(std::string_view bytes);

class TranslationUnit;

/// A declaration, statement or expression: a libclang cursor, and cheap to copy.
class AstNode {
public:
    AstNode(const TranslationUnit& unit, CXCursor cursor) : _unit(&unit), _cursor(cursor) {}

    [[nodiscard]] CXCursor cursor() const { return _cursor; }
    [[nodiscard]] const TranslationUnit& unit() const { return *_unit; }
    [[nodiscard]] CXCursorKind kind() const { return clang_getCursorKind(_cursor); }
    [[nodiscard]] bool is(CXCursorKind kind) const { return this->kind() == kind; }
    /// Empty if it has none.
    [[nodiscard]] std::string name() const;
    /// The canonical type. A parameter that is written as an array keeps that type.
    [[nodiscard]] CXType type() const { return clang_getCanonicalType(clang_getCursorType(_cursor)); }

    /// Offsets in the unit's text.
    [[nodiscard]] std::size_t begin() const;
    [[nodiscard]] std::size_t end() const;
    [[nodiscard]] bool contains(const AstNode& other) const { return begin() <= other.begin() && other.end() <= end(); }
    [[nodiscard]] std::string text() const;

    /// Without attributes and references to types.
    [[nodiscard]] std::vector<AstNode> children() const;
    [[nodiscard]] AstNode child(std::size_t index) const { return children().at(index); }
    /// This node and its descendants, in source order.
    [[nodiscard]] std::vector<AstNode> subtree() const;
    /// The same, plus the definitions of the functions that it calls, directly or not.
    [[nodiscard]] std::vector<AstNode> subtreeWithCallees() const;

    /// Whether it is an expression that names a variable or a parameter.
    [[nodiscard]] bool isVariable() const;
    /// The expression without its outer parentheses and implicit conversions.
    [[nodiscard]] AstNode stripped() const;
    /// The spelling of a unary, binary or assignment operator. Empty for other nodes.
    [[nodiscard]] std::string op() const;
    /// What it assigns to, increments or decrements.
    [[nodiscard]] std::optional<AstNode> assignedOperand() const;
    /// The first expression within it that changes the variable, or takes its address.
    [[nodiscard]] std::optional<AstNode> changeOf(const AstNode& variable) const;
    /// The first declaration of what it declares or names.
    [[nodiscard]] AstNode declaration() const;
    [[nodiscard]] std::optional<AstNode> definition() const;
    [[nodiscard]] std::optional<AstNode> initializer() const;
    /// Whether it is that variable, apart from parentheses and implicit conversions.
    [[nodiscard]] bool refersTo(const AstNode& variable) const;
    /// The three clauses of a `for`.
    [[nodiscard]] std::array<std::optional<AstNode>, 3> forClauses() const;

    [[noreturn]] void reject(const std::string& reason) const;

    bool operator==(const AstNode& other) const { return clang_equalCursors(_cursor, other._cursor) != 0; }
    /// Orders declarations only.
    bool operator<(const AstNode& other) const { return _cursor.data[0] < other._cursor.data[0]; }

private:
    const TranslationUnit* _unit;
    CXCursor _cursor;
};

/// A C file as the host's compiler has preprocessed it, parsed with no regard to OpenMP.
class TranslationUnit {
public:
    /// Throws Untranslatable if Clang finds an error outside the system's headers.
    TranslationUnit(const std::string& text, const std::vector<std::string>& flags);

    /// Its offsets are those of the text that the constructor was given.
    [[nodiscard]] const std::string& text() const { return _text; }
    /// That part of the text on one line, without preprocessor directives.
    [[nodiscard]] std::string between(std::size_t begin, std::size_t end) const;
    /// The original file and line, by the line markers.
    [[nodiscard]] std::pair<std::string, unsigned> locationOf(std::size_t offset) const;
    /// The declarations at file scope.
    [[nodiscard]] std::vector<AstNode> declarations() const;
    /// The first statement after that offset. Throws Untranslatable unless only directives lie between.
    [[nodiscard]] AstNode statementAfter(std::size_t offset) const;

    [[noreturn]] void reject(std::size_t offset, const std::string& reason) const;

private:
    const std::string _text;
    std::shared_ptr<void> _index;
    std::shared_ptr<CXTranslationUnitImpl> _unit;
};

} // namespace jcl::compiler
