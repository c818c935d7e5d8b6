#pragma once

#include <jcl/compiler/loop/PragmaLine.h>

#include <set>

namespace jcl::compiler {

/// What a directive says of its teams and threads, as C; empty where it says nothing. The grid takes as many as it
/// likes, but keeps the order of the iterations that these clauses give to one thread.
struct Threads {
    /// Whether it is a clause of these.
    bool read(const PragmaLine::Clause& clause);

    /// C for how many iterations in a row one thread runs, under a directive of those words. 0 stands for all. It is
    /// just "0" or "1" where that is known.
    [[nodiscard]] std::string chunk(const std::set<std::string>& words) const;

    /// Whether they say which thread runs which iterations.
    [[nodiscard]] bool areAssigned() const { return isStatic && !count.empty(); }

    std::string teams;
    std::string count;
    std::string limit;
    std::string parallelIf;
    std::string threadChunk;
    std::string teamChunk;
    bool isStatic = false;
};

} // namespace jcl::compiler
