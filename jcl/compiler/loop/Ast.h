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

std::string taken(CXString text);

/// In C.
std::string stringLiteralOf(std::string_view bytes);

class Unit;

/// A declaration, statement or expression of a unit. A cheap handle.
class Syntax {
public:
    Syntax(const Unit& unit, CXCursor cursor) : _unit(&unit), _cursor(cursor) {}

    [[nodiscard]] CXCursor cursor() const { return _cursor; }
    [[nodiscard]] const Unit& unit() const { return *_unit; }
    [[nodiscard]] CXCursorKind kind() const { return clang_getCursorKind(_cursor); }
    [[nodiscard]] bool is(CXCursorKind kind) const { return this->kind() == kind; }
    /// Empty if it has none.
    [[nodiscard]] std::string name() const;
    /// With no typedefs. A parameter that is written as an array keeps that type.
    [[nodiscard]] CXType type() const { return clang_getCanonicalType(clang_getCursorType(_cursor)); }

    /// Places in the unit's text.
    [[nodiscard]] std::size_t begin() const;
    [[nodiscard]] std::size_t end() const;
    [[nodiscard]] bool contains(const Syntax& other) const { return begin() <= other.begin() && other.end() <= end(); }
    [[nodiscard]] std::string text() const;

    /// Without attributes and the names of types.
    [[nodiscard]] std::vector<Syntax> children() const;
    [[nodiscard]] Syntax child(std::size_t index) const { return children().at(index); }
    /// Itself and all below it, in the order of the text.
    [[nodiscard]] std::vector<Syntax> all() const;
    /// The same, and the bodies of the file's functions that it calls, however indirectly.
    [[nodiscard]] std::vector<Syntax> reached() const;

    /// Whether it is an expression that names a variable or a parameter.
    [[nodiscard]] bool isVariable() const;
    /// An expression without its brackets and implicit conversions.
    [[nodiscard]] Syntax bare() const;
    /// Of a unary, binary or assigning operator. Otherwise empty.
    [[nodiscard]] std::string op() const;
    /// What it assigns to, increments or decrements.
    [[nodiscard]] std::optional<Syntax> changed() const;
    /// The first expression within it that changes the variable, or takes its address.
    [[nodiscard]] std::optional<Syntax> changeOf(const Syntax& variable) const;
    /// The first declaration of what it declares or names.
    [[nodiscard]] Syntax declaration() const;
    [[nodiscard]] std::optional<Syntax> definition() const;
    [[nodiscard]] std::optional<Syntax> initializer() const;
    /// Whether, when bare, it names that variable.
    [[nodiscard]] bool names(const Syntax& variable) const;
    /// The three clauses of a `for`.
    [[nodiscard]] std::array<std::optional<Syntax>, 3> clauses() const;

    [[noreturn]] void reject(const std::string& reason) const;

    bool operator==(const Syntax& other) const { return clang_equalCursors(_cursor, other._cursor) != 0; }
    bool operator<(const Syntax& other) const { return _cursor.data[0] < other._cursor.data[0]; } ///< For declarations.

private:
    const Unit* _unit;
    CXCursor _cursor;
};

/// A C file as the host's compiler has preprocessed it, parsed with no regard to OpenMP.
class Unit {
public:
    /// Throws Untranslatable if Clang finds an error outside the system's headers.
    Unit(const std::string& text, const std::vector<std::string>& flags);

    /// Everything in it has the place that it had in the given text.
    [[nodiscard]] const std::string& text() const { return _text; }
    /// That part of it on one line, without directives.
    [[nodiscard]] std::string between(std::size_t begin, std::size_t end) const;
    /// The user's file and line.
    [[nodiscard]] std::pair<std::string, unsigned> placeOf(std::size_t offset) const;
    /// Those at file scope.
    [[nodiscard]] std::vector<Syntax> declarations() const;
    /// The statement that begins first after that place. Throws Untranslatable unless only directives lie between.
    [[nodiscard]] Syntax statementAfter(std::size_t offset) const;

    [[noreturn]] void reject(std::size_t offset, const std::string& reason) const;

private:
    const std::string _text;
    std::shared_ptr<void> _index;
    std::shared_ptr<CXTranslationUnitImpl> _unit;
};

} // namespace jcl::compiler
