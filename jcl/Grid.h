#pragma once

#include <jcl/Device.h>
#include <jcl/Future.h>
#include <jcl/Job.h>
#include <jcl/Options.h>
#include <jcl/Report.h>
#include <jcl/Share.h>

#include <memory>
#include <string>
#include <vector>

namespace jcl {

/// The devices of one or many machines, working as one. A cheap, thread-safe handle.
///
/// The grid closes, after its unfinished jobs, when its last handle and the last buffer bound to it are gone.
class JCL_API Grid {
public:
    /// An empty handle, to assign to.
    Grid() = default;

    /// The workers in the "workers" setting (JCL_WORKERS); without any, this machine's devices.
    static Grid open(const Options& options = {});

    /// This machine's devices, run in this process.
    static Grid local(const Options& options = {});

    /// The devices of these workers, each "host[:port]" or "local".
    static Grid connect(const std::vector<std::string>& workers, const Options& options = {});

    /// Adds a worker's devices to the running grid, and returns them. Throws if the worker does not answer, or has no
    /// device that passes the filter. A grid that had no worker first waits for its jobs.
    std::vector<Device> add(const std::string& worker) const; // NOLINT(modernize-use-nodiscard): jobs find them

    /// The devices that the grid opened with, in a stable order, GPUs first; then those that have joined since. A lost
    /// device stays in the list, and gets a new entry if it returns. A list that has been returned never changes.
    [[nodiscard]] const std::vector<Device>& devices() const&;
    [[nodiscard]] std::vector<Device> devices() const&& {
        return devices();
    } ///< A copy, where the grid is a temporary.

    /// Checks a copy of the job and starts it. Jobs that share data run in order, and others may overlap. The first job
    /// of a program waits here for the build.
    Future submit(const Job& job) const; // NOLINT(modernize-use-nodiscard): a job runs without its future

    /// Divides the job's range by the devices' measured speeds, or by its `even` or `proportional` policy, for callers
    /// that partition by hand. Measuring runs parts of the job on scratch copies, and changes no buffer. Borrowed
    /// memory is the caller's afterwards.
    [[nodiscard]] std::vector<Share> shares(const Job& job) const;

    /// The names that the job's kernel gives its arguments, in order. It checks the job as `submit` does, and runs
    /// nothing.
    [[nodiscard]] std::vector<std::string> argumentNames(const Job& job) const;

    /// The process's exit waits for the jobs that run in it, since their driver would crash as it is torn down. After
    /// this call it does not, for any grid so far. It is for a caller that will then end the process with `_exit`.
    static void abandonAtExit();

    /// The totals of all finished jobs and reads since the grid opened.
    [[nodiscard]] Report report() const;

private:
    friend detail::Internals;
    class State;

    std::shared_ptr<State> _state;
};

} // namespace jcl
