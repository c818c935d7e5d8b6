#pragma once

#include <jcl/Grid.h>
#include <jcl/cli/ProgressBar.h>
#include <jcl/cli/job/JobFile.h>

#include <deque>

namespace jcl::cli {

/// Runs a job file's steps on a grid, far enough ahead that the devices never wait for the next.
class Runner {
public:
    /// `file` must outlive it.
    Runner(Grid grid, const JobFile& file, Policy policy);
    Runner(const Runner&) = delete;
    Runner& operator=(const Runner&) = delete;

    /// Cancels what a failure has left running.
    ~Runner();

    /// Returns once the results are home. The first step to fail throws JobFileError with its place.
    void run();

private:
    struct Running {
        Future future;
        const Node* step;
    };

    void finishOldest(ProgressBar& bar);

    Grid _grid;
    const JobFile& _file;
    Policy _policy;
    std::deque<Running> _running;
    std::size_t _finished = 0;
};

} // namespace jcl::cli
