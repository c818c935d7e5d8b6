#include <tests/differential/Runs.h>

#include <tests/differential/Kernels.h>
#include <tests/support/RunCommand.h>

#include <fmt/format.h>

#include <cstdlib>
#include <sstream>
#include <stdexcept>

namespace jcl::differential {
namespace {

std::string variableOr(const char* name, const char* otherwise) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : otherwise;
}

/// Runs one process, and returns the first seed that is still to do.
unsigned runOnce(const Way& way, unsigned first, unsigned end, Outcomes& outcomes) {
    std::vector<std::string> words = way.words;
    words.insert(words.end(), {std::to_string(first), std::to_string(end)});
    const test::CommandResult result = test::runCommand(words, way.environment);

    unsigned next = first;
    bool ended = true;
    std::string complaints;
    std::istringstream lines(result.out);
    for (std::string line; std::getline(lines, line);) {
        if (line.starts_with("seed ")) {
            outcomes[next++] = {{}, {}, first};
            ended = false;
            complaints.clear();
        } else if (line.starts_with('#')) {
            outcomes[next - 1].readbacks.push_back(line);
        } else if (line.starts_with("failed: ")) {
            outcomes[next - 1].failure = line + complaints;
            ended = true;
        } else if (line == "done") {
            ended = true;
        } else {
            complaints += "\n  " + line;
        }
    }
    constexpr int outOfTime = 124;
    if (!ended && result.status == outOfTime && next - 1 > first) // the seeds before it took the time
        return next - 1;
    const std::string death = fmt::format("ended with status {}{}\n  {}", result.status, complaints, result.err);
    if (next == first || result.status == 2)
        throw std::runtime_error(way.shellLine(first, end) + " " + death);
    if (!ended || (result.status > 1 && result.status != outOfTime))
        outcomes[next - 1].failure = death;
    return next;
}

} // namespace

std::string Way::shellLine(unsigned first, unsigned end) const {
    std::string line;
    for (const auto& [name, value] : environment)
        line += fmt::format("{}={} ", name, value);
    return line + fmt::format("{} {} {}", fmt::join(words, " "), first, end);
}

Way natively(const std::vector<std::string>& programFlags) {
    // Otherwise PoCL compiles a kernel anew for each size of a group, and it finds many for ranges that name none.
    Way way{{JCL_BIN_DIR "/differential_program"}, {{"POCL_WORK_GROUP_SPECIALIZATION", "0"}}};
    way.words.insert(way.words.end(), programFlags.begin(), programFlags.end());
    std::istringstream more(variableOr("JCL_TEST_FLAGS", ""));
    for (std::string flag; more >> flag;)
        way.words.push_back(flag);
    return way;
}

Way throughJcl(const std::vector<std::string>& launchFlags, const std::vector<std::string>& programFlags) {
    std::vector<std::string> launch{variableOr("JCL_TEST_COMMAND", JCL_BIN_DIR "/jcl"), "launch", "--local", "2"};
    launch.insert(launch.end(), launchFlags.begin(), launchFlags.end());
    launch.emplace_back("--");
    Way way = natively(programFlags);
    way.words.insert(way.words.begin(), launch.begin(), launch.end());
    way.environment.insert({{"JCL_POISON", "on"}, {"JCL_HISTORY", "off"}});
    if (const char* vendors = std::getenv("JCL_TEST_VENDORS"))
        way.environment["OCL_ICD_VENDORS"] = vendors;
    return way;
}

Outcomes outcomesOf(const Way& way, unsigned first, unsigned end) {
    Outcomes outcomes;
    while (first < end)
        first = runOnce(way, first, std::min(end, (first / seedsPerProgram + 1) * seedsPerProgram), outcomes);
    return outcomes;
}

} // namespace jcl::differential
