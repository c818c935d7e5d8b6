#include <jcl/cli/SavedJobRun.h>

#include <jcl/api/SavedJob.h>
#include <jcl/cli/job/BufferFiles.h>
#include <jcl/cli/job/Suggestion.h>
#include <jcl/data/SignalTrap.h>

#include <fmt/core.h>

#include <filesystem>
#include <set>

namespace jcl::cli {
namespace {

AnyBuffer bufferNamed(const Job& job, const std::vector<std::string>& names, const std::string& name) {
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (name == names[i] || name == std::to_string(i))
            return job.buffer(i);
    }
    throw ArgumentError(unknownName("argument", name, {names.begin(), names.end()}));
}

std::vector<BufferFile> filesOf(const Job& job, const std::vector<std::string>& names,
                                const std::map<std::string, std::string>& saves) {
    const data::SignalTrap trap;
    std::vector<BufferFile> files;
    std::set<std::string> targets;
    for (const auto& [name, path] : saves) {
        try {
            const AnyBuffer buffer = bufferNamed(job, names, name);
            files.push_back({buffer, data::Layout::of(buffer.elementType(), buffer.size()), path});
            data::checkFormat(path, files.back().layout);
            if (!targets.insert(data::PendingFile(path).target()).second)
                throw ArgumentError("another argument is also saved to " + path);
        } catch (const Error& error) {
            throw Error(fmt::format("--save {}: {}", name, error.what()));
        }
    }
    return files;
}

} // namespace

bool isSavedJob(const std::string& path) {
    std::error_code missing;
    return path.ends_with(".jcljob") ||
           (std::filesystem::is_regular_file(path, missing) && detail::savedJobFormat.begins(data::InputFile(path)));
}

Outcome runSavedJob(const Job& job, const Grid& grid, const std::map<std::string, std::string>& saves, bool checks,
                    Progress& progress) {
    const auto began = std::chrono::steady_clock::now();
    progress.enter("building");
    const std::vector<BufferFile> files = filesOf(job, grid.argumentNames(job), saves);
    if (files.empty())
        progress.say("nothing will be saved; --save ARGUMENT=FILE keeps a result");
    progress.run({"rounds", 1}, 0);
    if (checks)
        job.check(grid);
    const Future future = grid.submit(job);
    while (!future.wait(Progress::interval))
        progress.reach(0, future.progress());
    future.get();
    progress.reach(1, 1);
    progress.enter("saving");
    Outcome outcome{.rounds = 1, .checks = checks ? 1U : 0U};
    outcome.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
    outcome.saved = saveTogether(files);
    outcome.report = grid.report();
    return outcome;
}

} // namespace jcl::cli
