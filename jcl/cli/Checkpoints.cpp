#include <jcl/cli/Checkpoints.h>

#include <fmt/core.h>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <utility>

namespace jcl::cli {
namespace {

namespace fs = std::filesystem;

/// A killed run may hold the lock until the system has torn it down.
std::shared_ptr<void> lockFolder(const std::string& folder) {
    constexpr int attempts = 40;
    std::error_code error;
    fs::create_directories(folder, error);
    const int descriptor = error ? -1 : ::open((folder + "/lock").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor < 0)
        throw FileError(
            fmt::format("cannot keep checkpoints in {}: {}", folder, error ? error.message() : std::strerror(errno)));
    std::shared_ptr<void> lock(nullptr, [descriptor](void*) { ::close(descriptor); });
    for (int attempt = 1; ::flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; ++attempt) {
        if (attempt == attempts)
            throw FileError(fmt::format("another run keeps its checkpoints in {}", folder));
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
    return lock;
}

void flushFile(const std::string& path) {
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    ::fsync(descriptor);
    ::close(descriptor);
}

} // namespace

Checkpoints::Checkpoints(Setup setup, JobFile& job, Progress& progress)
    : _setup(std::move(setup)), _path(fs::path(_setup.folder) / "checkpoint"), _job(job), _progress(progress),
      _lock(lockFolder(_setup.folder)), _identity(identityOf(job)), _replaced(job, _setup.folder) {
    constexpr double guessedBytesPerSecond = 300e6;
    double bytes = 0;
    for (const auto& [name, named] : job.workspace().buffers()) {
        if (_replaced.contains(name) || job.workspace().isWritten(name)) {
            _kept.push_back(&job.workspace().writable(name));
            bytes += static_cast<double>(named.layout.bytes());
        }
    }
    data::PendingFile::removeAbandoned(_setup.folder);

    if (fs::exists(_path))
        resume();
    if (!_resumed)
        _replaced.clear();
    if (_setup.resumes && !_resumed)
        progress.say(fmt::format("{} has nothing to resume, so the run starts from its beginning", _setup.folder));
    scheduleAfter(Seconds(bytes / guessedBytesPerSecond));
}

void Checkpoints::resume() {
    const CheckpointFile file(_path);
    const RunState& state = file.state;
    if (!_setup.resumes && !state.isFinished)
        throw FileError(fmt::format("{} has a checkpoint after {} rounds; add --resume to go on from it, or delete it",
                                    _path, state.rounds));
    RunIdentity identity = _identity;
    _replaced.overlookOwnSaves(identity, file.identity);
    if (const std::string changed = differences(file.identity, identity); _setup.resumes && !changed.empty())
        throw FileError(fmt::format("{} is of another run: {}", _path, changed));
    if (state.isFinished && (!_setup.resumes || !_job.outputs().existAfter(state.rounds))) {
        fs::remove(_path);
        return;
    }
    const auto isThere = [&](const NamedBuffer* named) {
        return file.buffers.contains(named->name) && file.buffers.at(named->name).size() == named->layout.bytes();
    };
    if (state.rounds > _job.repeat() || (!state.isFinished && !std::ranges::all_of(_kept, isThere)))
        throw FileError(_path + ": is damaged: it does not fit the job");
    _resumed = state;
    _identity = std::move(identity);
    if (state.isFinished)
        return;
    for (NamedBuffer* named : _kept)
        named->buffer.writeBytes(file.buffers.at(named->name));
    advise(state.rounds);
}

void Checkpoints::advise(std::size_t rounds) {
    _progress.setAdvice(fmt::format("--resume goes on from the checkpoint after {}", rounds));
}

void Checkpoints::scheduleAfter(Seconds cost) {
    constexpr double share = 0.02;
    _dueAt = Clock::now() + Seconds(_setup.everySeconds.value_or(std::max(cost.count() / share, 1.0)));
}

bool Checkpoints::isDue() {
    if (_commit.valid() && _commit.wait_for(Seconds(0)) == std::future_status::ready)
        awaitCommit();
    return !_commit.valid() && Clock::now() >= _dueAt;
}

void Checkpoints::awaitCommit() {
    if (_commit.valid())
        scheduleAfter(_commit.get());
}

void Checkpoints::saved(const std::vector<std::string>& paths) {
    _unflushed.insert(_unflushed.end(), paths.begin(), paths.end());
}

void Checkpoints::take(const RunState& state, bool must) {
    awaitCommit();
    const Clock::time_point began = Clock::now();
    const auto attempt = [this, must, began](const std::function<void()>& action) {
        try {
            action();
        } catch (const FileError& error) {
            if (must)
                throw;
            _progress.say(fmt::format("no checkpoint this time: {}", error.what()));
        }
        return Seconds(Clock::now() - began);
    };
    std::map<std::string, AnyBuffer> buffers;
    for (const NamedBuffer* named : state.isFinished ? std::vector<NamedBuffer*>() : _kept)
        buffers[named->name] = named->buffer;
    scheduleAfter(attempt([&] {
        auto file = std::make_shared<data::SealedWriter>(_path, checkpointFormat);
        CheckpointFile::write(*file, _identity, state, buffers);
        _commit = std::async(std::launch::async, attempt, [this, file, state, saves = std::exchange(_unflushed, {})] {
            std::ranges::for_each(saves, flushFile);
            file->commit();
            advise(state.rounds);
        });
    }));
    if (must)
        awaitCommit();
}

} // namespace jcl::cli
