#include <jcl/cli/Batch.h>
#include <jcl/cli/CommandLine.h>
#include <jcl/cli/Reports.h>
#include <jcl/cli/ReservedOutput.h>
#include <jcl/cli/RunWatcher.h>
#include <jcl/cli/Runner.h>
#include <jcl/cli/SavedJobRun.h>
#include <transport/Ranks.h>

#include <fmt/core.h>

#include <charconv>
#include <csignal>
#include <optional>

namespace jcl::cli {
namespace {

Policy policyOf(const CommandLine& line) {
    try {
        if (line.has("balance"))
            return Policy::parse(line.value("balance"));
        return line.has("each") ? earliestFinish() : adaptive();
    } catch (const Error& error) {
        throw UsageError(fmt::format("--balance: {}", error.what()));
    }
}

void refuseFlags(const CommandLine& line, std::initializer_list<const char*> flags, std::string_view reason) {
    for (const char* flag : flags) {
        if (line.has(flag))
            throw UsageError(fmt::format("--{} {}", flag, reason));
    }
}

Checkpoints::Setup checkpointsOf(const CommandLine& line) {
    Checkpoints::Setup setup{line.value("checkpoint"), {}, line.has("resume")};
    if (line.has("checkpoint-every")) {
        const std::string& text = line.value("checkpoint-every");
        double seconds = -1;
        if (std::from_chars(text.data(), text.data() + text.size(), seconds).ptr != text.data() + text.size() ||
            !(seconds >= 0))
            throw UsageError(fmt::format("--checkpoint-every takes a number of seconds, not \"{}\"", text));
        setup.everySeconds = seconds;
    }
    return setup;
}

Grid openGrid(const CommandLine& line, Progress& progress) {
    progress.enter("connecting");
    return Grid::open(line.options());
}

Outcome outcomeOf(const CommandLine& line) {
    const std::string& path = line.operands()[0];
    const Overrides overrides{line.assignments("load"), line.assignments("save"), line.assignments("set"),
                              policyOf(line)};
    const bool checks = line.has("check");
    Progress progress(true);
    const RunWatcher watcher(progress);
    if (isSavedJob(path)) {
        refuseFlags(line, {"load", "set", "each", "checkpoint"}, "is for a job file, and not for a saved job");
        Job job = Job::load(path);
        if (line.has("balance"))
            job.balance(overrides.balance);
        return runSavedJob(job, openGrid(line, progress), overrides.save, checks, progress);
    }
    if (line.has("each")) {
        refuseFlags(line, {"checkpoint"}, "and --each exclude each other");
        const auto [buffer, pattern] = *line.assignments("each").begin();
        if (overrides.load.contains(buffer))
            throw UsageError(fmt::format("--each and --load both name {}", buffer));
        const Batch batch(path, overrides, {buffer, pattern, line.has("overwrite"), checks});
        return batch.run(openGrid(line, progress), progress);
    }
    JobFile job(path, overrides);
    if (!transport::Ranks::areWanted()) // the ranks would see different locks
        job.outputs().removeAbandoned();
    std::optional<Checkpoints> checkpoints;
    if (line.has("checkpoint"))
        checkpoints.emplace(checkpointsOf(line), job, progress);
    return Runner(openGrid(line, progress), job, progress,
                  {checks, checkpoints ? &*checkpoints : nullptr, &watcher.trap()})
        .run();
}

int run(const CommandLine& line) {
    if (line.operands().empty())
        throw UsageError("name a job file");
    line.allowOperands(1);
    if (!line.has("checkpoint"))
        refuseFlags(line, {"resume", "checkpoint-every"}, "needs --checkpoint DIR");
    if (!line.has("each"))
        refuseFlags(line, {"overwrite"}, "needs --each; a single run always replaces its files");
    if (transport::Ranks::areWanted())
        refuseFlags(line, {"checkpoint", "each"}, "depends on timing, so it cannot run under --replicated");
    std::optional<ReservedOutput> json;
    if (line.has("json"))
        json.emplace();

    std::signal(SIGXFSZ, SIG_IGN); // a limit on file size is then an error like a full disk
    const Outcome outcome = outcomeOf(line);
    if (json)
        json->print(outcomeJson(outcome));
    else
        fmt::print("{}", outcomeText(outcome));
    return outcome.skipped.empty() ? 0 : 1;
}

} // namespace

Command runCommand() {
    return {"run",
            "JOB.json|SAVED.jcljob [FLAGS]",
            "Runs a job file or a saved job, and shows each device's share",
            {{"balance", "POLICY",
              "How to share the work: adaptive (the default), even, proportional[:SPEED,...], chunks[:SIZE], "
              "nonuniform[:SIZE[,FACTOR]], earliest-finish (the default with --each), round-robin or shortest-queue"},
             {"load", "NAME=FILE", "Fills the buffer NAME from FILE", true},
             {"save", "NAME=FILE", "Saves the buffer NAME to FILE", true},
             {"set", "NAME=VALUE", "Gives the parameter NAME another value", true},
             {"check", "", "Tests that each step touches only the elements that its arguments declare"},
             {"each", "NAME=PATTERN",
              "Runs the job for each matching file, as the buffer NAME; {stem} in other paths is that file's name "
              "without its ending"},
             {"overwrite", "", "Lets --each replace results that exist"},
             {"checkpoint", "DIR", "Keeps the run's state in DIR, now and then and on Ctrl-C or SIGTERM"},
             {"checkpoint-every", "SECONDS", "The time between checkpoints; by default they cost 2% of the time"},
             {"resume", "", "Goes on from the checkpoint, if there is one"},
             {"json", "", "Prints one JSON object; the kernels' printf then goes to standard error"}},
            run};
}

} // namespace jcl::cli
