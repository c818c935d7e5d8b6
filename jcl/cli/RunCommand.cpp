#include <jcl/cli/CommandLine.h>
#include <jcl/cli/Reports.h>
#include <jcl/cli/ReservedOutput.h>
#include <jcl/cli/Runner.h>
#include <jcl/cli/SignalTrap.h>
#include <jcl/cli/data/DataFile.h>

#include <fmt/core.h>

#include <chrono>
#include <deque>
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

/// Replaces no file until all are written. Before this no file exists, so a signal may simply end the process.
std::vector<std::string> saveAll(const JobFile& job) {
    std::signal(SIGXFSZ, SIG_IGN); // a limit on file size is then an error like a full disk
    const SignalTrap trap;
    std::deque<data::PendingFile> files;
    for (const NamedBuffer* output : job.outputs()) {
        data::write(files.emplace_back(output->savePath), output->layout,
                    [&](std::span<std::byte> piece, std::size_t offset) {
                        trap.check();
                        output->buffer.readBytes(piece, offset);
                    });
    }
    trap.check();
    std::vector<std::string> paths;
    for (data::PendingFile& file : files) {
        file.commit();
        paths.push_back(file.path());
    }
    return paths;
}

int run(const CommandLine& line) {
    if (line.operands().empty())
        throw UsageError("name a job file");
    line.allowOperands(1);
    const Policy policy = policyOf(line);
    std::optional<ReservedOutput> json;
    if (line.has("json"))
        json.emplace();

    const JobFile job(line.operands()[0],
                      {line.assignments("load"), line.assignments("save"), line.assignments("set")});
    const Grid grid = Grid::open(line.options());
    const auto start = std::chrono::steady_clock::now();
    Runner(grid, job, policy).run();
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    std::vector<std::string> saved = saveAll(job);

    const Outcome outcome{grid.report(), time.count(), std::move(saved)};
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
              "How to share the work: adaptive (the default), even, proportional[:SPEED,...] or chunks[:SIZE]"},
             {"load", "NAME=FILE", "Fills the buffer NAME from FILE", true},
             {"save", "NAME=FILE", "Saves the buffer NAME to FILE", true},
             {"set", "NAME=VALUE", "Gives the parameter NAME another value", true},
             {"json", "", "Prints one JSON object; the kernels' printf then goes to standard error"}},
            run};
}

} // namespace jcl::cli
