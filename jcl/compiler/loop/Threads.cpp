#include <jcl/compiler/loop/Threads.h>

#include <fmt/core.h>

#include <algorithm>

namespace jcl::compiler {
namespace {

// These write C expressions, and fold constants.

std::string withoutParentheses(source::Tokens tokens) {
    while (tokens.size() > 2 && tokens.front().text == "(" && findOutside(tokens.subspan(1), ")") == tokens.size() - 2)
        tokens = tokens.subspan(1, tokens.size() - 2);
    return textOf(tokens);
}

/// An absent value is unequal to every number.
std::string equality(const std::string& value, const std::string& number) {
    if (std::ranges::all_of(value, [](char letter) { return letter >= '0' && letter <= '9'; }))
        return value == number ? "1" : "0";
    return fmt::format("({}) == {}", value, number);
}

std::string choice(const std::string& condition, const std::string& then, const std::string& otherwise) {
    if (condition == "0" || condition == "1" || then == otherwise)
        return condition == "0" ? otherwise : then;
    return fmt::format("(({}) ? ({}) : ({}))", condition, then, otherwise);
}

} // namespace

bool Threads::read(const PragmaLine::Clause& clause) {
    source::Tokens inside = clause.inside;
    cutModifiers(inside);
    if (clause.name == "num_teams") {
        teams = withoutParentheses(inside);
    } else if (clause.name == "num_threads") {
        count = withoutParentheses(inside);
    } else if (clause.name == "thread_limit") {
        limit = withoutParentheses(inside);
    } else if (clause.name == "schedule") {
        isStatic = textOf(cut(inside, ",")) == "static";
        threadChunk = withoutParentheses(inside);
    } else if (clause.name == "dist_schedule") {
        cut(inside, ",");
        teamChunk = withoutParentheses(inside);
    } else {
        return false;
    }
    return true;
}

std::string Threads::chunk(const std::set<std::string>& words) const {
    if (words.contains("loop")) // which promises no order
        return "1";
    const std::string oneTeam = words.contains("distribute") ? equality(teams, "1") : "1";
    const std::string oneThread =
        words.contains("parallel") && words.contains("for")
            ? choice(equality(count, "1"), "1", choice(equality(limit, "1"), "1", equality(parallelIf, "0")))
            : "1";
    // Thread chunks restart within each team chunk, so with both, one work-item runs the whole team chunk.
    const std::string ofThread = threadChunk.empty() ? "1"
                                 : teamChunk.empty() ? threadChunk
                                                     : choice(equality(threadChunk, "1"), "1", teamChunk);
    return choice(oneThread, choice(oneTeam, "0", teamChunk.empty() ? ofThread : teamChunk), ofThread);
}

} // namespace jcl::compiler
