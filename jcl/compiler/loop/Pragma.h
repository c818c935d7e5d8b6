#pragma once

#include <jcl/compiler/loop/Ast.h>
#include <jcl/compiler/loop/Threads.h>
#include <jcl/offload/Directive.h>

namespace jcl::compiler {

/// The parsed clauses of a directive, which the host's compiler has already checked.
struct Pragma {
    /// The kinds of directive that begin with `target`.
    enum class Kind : std::uint8_t { Region, Data, EnterData, ExitData, Update };

    /// An entry of a clause: a variable or a member, or a section of one.
    struct Entry {
        offload::Item item;
        bool isSection;
        bool onTarget;         ///< It stands on the line of `target`.
        std::string addresses; ///< C for its base, begin and end.
    };

    /// Several lines make one combined directive. Throws Untranslatable for a clause that jclc lacks.
    Pragma(const TranslationUnit& unit, std::span<const PragmaLine> lines);

    /// Whether the statement that follows is its loop.
    [[nodiscard]] bool hasLoop() const;
    /// Null if the variable has none in that role.
    [[nodiscard]] const Entry* find(const std::string& name, offload::Item::Role role) const;

    std::size_t end; ///< Of its last line.
    bool oneLine;
    std::set<std::string> words;
    std::size_t collapse = 1;
    Threads threads;
    std::vector<Entry> entries; ///< Maps and reductions.
    std::set<std::string> privates;
    std::set<std::string> firstPrivates;
    std::set<std::string> lastPrivates;
    std::set<std::string> fromHost; ///< The firstprivates of `target` itself: the host's values, even if mapped.
    bool mapsScalars = false;       ///< Scalars are mapped even if no map names them.
    std::string condition;          ///< C for the `if` clause of `target`. Empty if there is none.
    std::string device = "omp_get_default_device()";
    std::string dependences; ///< Its `depend` clauses.
};

Pragma::Kind kindOf(const PragmaLine& line);

/// Whether it is a word of the directives that combine with `target`.
bool sharesWork(std::string_view word);

} // namespace jcl::compiler
