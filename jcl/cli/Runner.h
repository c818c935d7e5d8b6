#pragma once

#include <jcl/Grid.h>
#include <jcl/cli/Outcome.h>
#include <jcl/cli/ProgressBar.h>
#include <jcl/cli/job/JobFile.h>

#include <deque>

namespace jcl::cli {

/// Runs a job file on a grid, submitting steps far enough ahead that the devices never wait for the next.
class Runner {
public:
    /// `file` must outlive it. With `check`, the first runs of each step have their declarations tested.
    Runner(Grid grid, JobFile& file, bool check);
    Runner(const Runner&) = delete;
    Runner& operator=(const Runner&) = delete;

    /// Cancels what a failure has left running.
    ~Runner();

    /// Returns once the results are saved. The first step to fail throws JobFileError with its place.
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
    bool endsAfter(std::size_t round);
    void savePeriodically();
    void awaitAllBut(std::size_t count);

    Grid _grid;
    JobFile& _file;
    bool _check;
    ProgressBar _bar;
    std::deque<Running> _running;
    std::size_t _position = 0;
    Outcome _outcome;
};

} // namespace jcl::cli
