#pragma once

#include <jcl/Grid.h>
#include <jcl/cli/Checkpoints.h>
#include <jcl/cli/Outcome.h>
#include <jcl/data/SignalTrap.h>

#include <deque>

namespace jcl::cli {

/// Runs a job file on a grid, submitting steps far enough ahead that the devices never wait for the next.
class Runner {
public:
    struct Setup {
        bool checks = false;                ///< The first runs of each step have their declarations tested.
        Checkpoints* checkpoints = nullptr; ///< With these, a signal that `trap` catches waits for a checkpoint.
        const data::SignalTrap* trap = nullptr;
    };

    /// All that it is given must outlive it.
    Runner(Grid grid, JobFile& file, Progress& progress, Setup setup);
    Runner(const Runner&) = delete;
    Runner& operator=(const Runner&) = delete;

    /// Cancels what a failure has left running.
    ~Runner();

    /// Returns once the results are saved. The first step to fail throws JobFileError with its place, and a signal
    /// data::SignalTrap::Interrupted.
    Outcome run();

private:
    using Round = std::optional<std::size_t>;

    struct Running {
        Future future;
        const Node* step;
        Round round;
        std::size_t position; ///< How many steps precede it in the whole run, including skipped ones.
    };

    void start(const JobFile::Steps& steps, Round round);
    void runRounds();
    void testUntil(std::size_t round);
    [[nodiscard]] bool haveRoundsEnded() const;
    [[nodiscard]] RunState state() const;
    [[nodiscard]] BeforeCommit beforeCommit() const;
    void checkpointIfDue();
    void limitQueue();
    void savePeriodically();
    void awaitAllBut(std::size_t count);

    Grid _grid;
    JobFile& _file;
    Progress& _progress;
    const Setup _setup;
    std::deque<Running> _running;
    std::size_t _position = 0;
    std::size_t _stepsEnded = 0;
    std::chrono::steady_clock::time_point _runningSince;
    bool _hasToldOfSignal = false;
    Outcome _outcome;
};

} // namespace jcl::cli
