#include <jcl/cli/Batch.h>

#include <jcl/cli/Runner.h>
#include <jcl/system/Cores.h>

#include <fmt/core.h>

#include <glob.h>

#include <algorithm>
#include <atomic>
#include <filesystem>

namespace jcl::cli {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> filesMatching(const std::string& pattern) {
    glob_t found = {};
    ::glob(pattern.c_str(), GLOB_BRACE | GLOB_TILDE, nullptr, &found);
    std::vector<std::string> files(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    ::globfree(&found);
    std::ranges::sort(files);
    files.erase(std::ranges::unique(files).begin(), files.end()); // two choices in braces may match one file
    if (files.empty())
        throw FileError(fmt::format("--each: no file matches {}", pattern));
    return files;
}

/// The same for all names of one file.
std::string fileKeyOf(const std::string& path) {
    std::error_code unreadable;
    const fs::path resolved = fs::weakly_canonical(fs::absolute(path), unreadable);
    return unreadable ? path : resolved.string();
}

} // namespace

Batch::Batch(std::string jobPath, Overrides overrides, Setup setup)
    : _jobPath(std::move(jobPath)), _overrides(std::move(overrides)), _setup(std::move(setup)),
      _root(JobFile::readRoot(_jobPath)), _files(filesMatching(_setup.pattern)) {
    checkPaths();
}

Overrides Batch::overridesFor(const std::string& file) const {
    Overrides overrides = _overrides;
    overrides.each = {_setup.buffer, file};
    return overrides;
}

void Batch::checkPaths() {
    const std::string folder = fs::path(_jobPath).parent_path();

    for (const std::string& file : _files) {
        for (const auto& [buffer, path] : BufferPaths(_root, folder, overridesFor(file)).loads)
            _inputs.insert(fileKeyOf(path.path()));
    }
    std::map<std::string, const std::string*> makers;
    std::set<fs::path> folders;
    for (const std::string& file : _files) {
        for (const auto& [buffer, path] : BufferPaths(_root, folder, overridesFor(file)).saves) {
            if (!path.hasStem())
                path.place.fail(fmt::format("with --each, the path needs {{stem}}, or each result would replace the "
                                            "one before; give --save {}='out/{{stem}}{}'",
                                            buffer, fs::path(path.path()).extension().string()));
            const std::string key = fileKeyOf(path.series(1).after(0));
            if (const fs::path home = fs::path(key).parent_path(); folders.insert(home).second)
                data::PendingFile::removeAbandoned(home);
            if (_inputs.contains(key))
                path.place.fail(fmt::format("the result of {} would replace the input {}", file, path.path()));
            if (const std::string& other = *makers.emplace(key, &file).first->second; &other != &file)
                path.place.fail(fmt::format("the results of {} and of {} would both be {}", other, file, path.path()));
        }
    }
}

Outcome Batch::runOne(const Grid& grid, const std::string& file) const {
    if (fs::path(file).stem() == "." || fs::path(file).stem() == "..")
        throw FileError("its stem would name another folder; rename it");
    const Overrides overrides = overridesFor(file);
    for (const auto& [buffer, path] : BufferPaths(_root, fs::path(_jobPath).parent_path(), overrides).saves) {
        std::error_code toldOnSaving;
        fs::create_directories(fs::path(path.path()).parent_path(), toldOnSaving);
    }
    JobFile job(_jobPath, overrides);
    for (const std::string& old : job.outputs().existing()) {
        if (_inputs.contains(fileKeyOf(old)))
            throw FileError(fmt::format("a result could replace the input {}", old));
        if (!_setup.overwrites)
            throw FileError(fmt::format("{} exists already; --overwrite replaces it", old));
    }
    Progress unseen(false);
    return Runner(grid, job, unseen, {.checks = _setup.checks}).run();
}

Outcome Batch::run(const Grid& grid, Progress& progress) const {
    constexpr std::size_t mostAtOnce = 32;
    const auto began = std::chrono::steady_clock::now();
    Outcome all{.files = _files.size()};
    std::mutex mutex;
    std::size_t done = 0;
    std::map<std::string, std::string> firstWith; // each error, so that a long one is said once
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
        for (std::size_t i = next++; i < _files.size(); i = next++) {
            const std::string& file = _files[i];
            Outcome one;
            std::optional<std::string> error;
            try {
                one = runOne(grid, file);
            } catch (const std::exception& failure) {
                error = failure.what();
            }
            const std::lock_guard lock(mutex);
            all.rounds += one.rounds;
            all.checks += one.checks;
            all.saved.insert(all.saved.end(), one.saved.begin(), one.saved.end());
            if (error) {
                const std::string& first = firstWith.emplace(*error, file).first->second;
                progress.say(fmt::format("skipped {}: {}", file, first == file ? *error : "as for " + first));
                all.skipped[file] = *error;
            }
            ++done;
            progress.reach(done, static_cast<double>(done) / static_cast<double>(_files.size()));
        }
    };
    // Enough that the cores decode and encode some files while others travel to each device, run there and come back.
    // A far device gets work only while the near ones have a queue.
    std::vector<std::future<void>> threads(
        std::min({system::allowedCores().size() + (3 * grid.devices().size()), mostAtOnce, _files.size()}));
    progress.run({"files", _files.size()}, 0);
    for (std::future<void>& thread : threads)
        thread = std::async(std::launch::async, work);
    std::ranges::for_each(threads, &std::future<void>::get);
    std::ranges::sort(all.saved);
    all.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
    all.report = grid.report();
    return all;
}

} // namespace jcl::cli
