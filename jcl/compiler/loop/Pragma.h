#pragma once

#include <jcl/compiler/loop/Ast.h>
#include <jcl/offload/Directive.h>

#include <span>

namespace jcl::compiler {

/// A line of a unit that begins with `#pragma omp`.
struct PragmaLine {
    std::size_t begin;
    std::size_t end;
    std::string first; ///< The words after `omp`.
    std::string second;
};

/// Those in that part of a preprocessed text.
std::vector<PragmaLine> pragmasIn(const std::string& text, std::size_t begin = 0, std::size_t end = std::string::npos);

/// A directive that begins with `target`, which the host's compiler has found right.
struct Pragma {
    enum class Kind : std::uint8_t { Loop, Data, EnterData, ExitData, Update };

    /// An entry of a clause: a variable, or a section of one.
    struct Entry {
        offload::Item item;
        bool isSection;
        std::string places; ///< C for its base, begin and end.
    };

    /// Several lines make one combined directive. Throws Untranslatable for a directive or a clause that jclc lacks.
    Pragma(const Unit& unit, std::span<const PragmaLine> lines);

    /// Null if the variable has none in that role.
    [[nodiscard]] const Entry* find(const std::string& name, offload::Item::Role role) const;

    Kind kind = Kind::Loop;
    bool simd = false;
    bool nested = false; ///< `target` stands on a line of its own, so that a reduction maps nothing.
    std::size_t collapse = 1;
    std::vector<Entry> entries; ///< Maps and reductions.
    std::vector<std::string> privates;
    std::vector<std::string> firstPrivates;
};

} // namespace jcl::compiler
