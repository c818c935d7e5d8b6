#include <jcl/cli/CommandLine.h>
#include <jcl/cli/Reports.h>
#include <jcl/cli/ReservedOutput.h>
#include <jcl/cli/Runner.h>

#include <fmt/core.h>

#include <csignal>
#include <optional>

namespace jcl::cli {
namespace {

Policy policyOf(const CommandLine& line) {
    try {
        return line.has("balance") ? Policy::parse(line.value("balance")) : adaptive();
    } catch (const Error& error) {
        throw UsageError(fmt::format("--balance: {}", error.what()));
    }
}

int run(const CommandLine& line) {
    if (line.operands().empty())
        throw UsageError("name a job file");
    line.allowOperands(1);
    const Policy policy = policyOf(line);
    std::optional<ReservedOutput> json;
    if (line.has("json"))
        json.emplace();

    std::signal(SIGXFSZ, SIG_IGN); // a limit on file size is then an error like a full disk
    JobFile job(line.operands()[0],
                {line.assignments("load"), line.assignments("save"), line.assignments("set"), policy});
    const Outcome outcome = Runner(Grid::open(line.options()), job, line.has("check")).run();
    if (json)
        json->print(outcomeJson(outcome));
    else
        fmt::print("{}", outcomeText(outcome));
    return 0;
}

} // namespace

Command runCommand() {
    return {"run",
            "JOB.json [FLAGS]",
            "Runs a job file and shows each device's share",
            {{"balance", "POLICY",
              "How to share the work: adaptive (the default), even, proportional[:SPEED,...], chunks[:SIZE], "
              "nonuniform[:SIZE[,FACTOR]], round-robin or shortest-queue"},
             {"load", "NAME=FILE", "Fills the buffer NAME from FILE", true},
             {"save", "NAME=FILE", "Saves the buffer NAME to FILE", true},
             {"set", "NAME=VALUE", "Gives the parameter NAME another value", true},
             {"check", "", "Tests that each step touches only the elements that its arguments declare"},
             {"json", "", "Prints one JSON object; the kernels' printf then goes to standard error"}},
            run};
}

} // namespace jcl::cli
