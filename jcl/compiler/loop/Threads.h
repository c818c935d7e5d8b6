#pragma once

#include <jcl/compiler/loop/PragmaLine.h>

#include <set>

namespace jcl::compiler {

/// A directive's clauses on teams and threads, as C expressions; empty where absent. The grid ignores their numbers,
/// but runs in order the iterations that they give to one thread.
struct Threads {
    /// Reads the clause if it is one of these, and returns whether it was.
    bool read(const PragmaLine::Clause& clause);

    /// C for how many iterations in a row one thread runs, under a directive of those words. 0 stands for all. It is
    /// the literal "0" or "1" where that is known at compile time.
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
