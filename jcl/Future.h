#pragma once

#include <jcl/Report.h>

#include <chrono>
#include <functional>
#include <memory>

namespace jcl {

/// A submitted job or collective. A cheap, thread-safe handle; dropping it neither waits nor cancels.
class JCL_API Future {
public:
    /// An empty handle, to assign to.
    Future() = default;

    /// Waits, then returns the report or throws the job's error. It may be called again.
    Report get() const; // NOLINT(modernize-use-nodiscard): also called just for the error

    /// Waits until the job has finished, failed or been cancelled.
    void wait() const;

    /// Waits at most `limit`. Returns whether the job has ended.
    [[nodiscard]] bool wait(std::chrono::duration<double> limit) const;

    /// Has `callback` called once the job has ended, or at once if it has. It may run on any thread and under the
    /// grid's lock, so it must only pass the news on: it must not wait, throw or use the grid.
    void whenEnded(std::function<void()> callback) const;

    /// The part of the range that has run, from 0 to 1.
    [[nodiscard]] double progress() const;

    /// Ends the job, unless it has ended, and spoils the data that it writes. A running chunk gets a second to finish
    /// on a worker, and as long as it needs on a device in this process or with the setting "recovery" off.
    void cancel() const;

private:
    friend detail::Internals;
    struct State;

    std::shared_ptr<const State> _state;
};

} // namespace jcl
