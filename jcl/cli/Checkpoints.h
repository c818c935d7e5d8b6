#pragma once

#include <jcl/cli/Progress.h>
#include <jcl/cli/job/CheckpointFile.h>
#include <jcl/cli/job/ReplacedInputs.h>

#include <future>

namespace jcl::cli {

/// The checkpoints of one run of a job file: when to take one, and what to go on from. The folder always holds one
/// whole checkpoint, or none.
class Checkpoints {
public:
    struct Setup {
        std::string folder;
        std::optional<double> everySeconds; ///< By default, as often as costs 2% of the time.
        bool resumes = false;
    };

    /// Makes and locks the folder. If it resumes, this fills the job's buffers. Throws jcl::Error if the checkpoint is
    /// of another run, or would be lost. `job` and `progress` must outlive this.
    Checkpoints(Setup setup, JobFile& job, Progress& progress);

    /// None if the run starts from its beginning.
    [[nodiscard]] const std::optional<RunState>& resumed() const { return _resumed; }

    /// Whether the run will replace an input of its own, and so could not start again without a checkpoint.
    [[nodiscard]] bool isNeededAtOnce() const { return !_replaced.empty() && !_resumed; }

    [[nodiscard]] bool isDue();

    /// Must see each file that the run saves.
    [[nodiscard]] BeforeCommit watchSaves() {
        return [this](const data::PendingFile& file) { _replaced.aboutToCommit(file); };
    }

    /// Adds files that the disk must have before the next checkpoint counts, since a resumed run would not save them.
    void saved(const std::vector<std::string>& paths);

    /// Returns once the buffers may change again. The disk takes the file meanwhile. A failure to write is only said,
    /// since the run can go on; unless it `must` succeed, in which case this also waits for the disk.
    void take(const RunState& state, bool must);

private:
    using Clock = std::chrono::steady_clock;
    using Seconds = std::chrono::duration<double>;

    void resume();
    void awaitCommit();
    void scheduleAfter(Seconds cost);
    void advise(std::size_t rounds);

    const Setup _setup;
    const std::string _path;
    JobFile& _job;
    Progress& _progress;
    const std::shared_ptr<void> _lock;
    RunIdentity _identity;
    ReplacedInputs _replaced;
    std::vector<NamedBuffer*> _kept;

    std::optional<RunState> _resumed;
    std::vector<std::string> _unflushed;
    std::chrono::time_point<Clock, Seconds> _dueAt;
    std::future<Seconds> _commit; // gives all that the checkpoint took
};

} // namespace jcl::cli
