#pragma once

// What keeps the interpreter responsive: waits that release its lock and heed Ctrl-C, destructors that do not wait, and
// an exit that does not hang.

#include <jcl/Future.h>

#include <nanobind/nanobind.h>

#include <future>
#include <limits>

namespace jcl::python {

namespace nb = nanobind;

/// Releases the interpreter's lock while it lives. A daemon thread that comes back during the exit sleeps for good,
/// since Python would end it by an unwinding that C++ cannot pass.
class Unlocked {
public:
    Unlocked() : _state(PyEval_SaveThread()) {}
    Unlocked(const Unlocked&) = delete;
    Unlocked& operator=(const Unlocked&) = delete;
    ~Unlocked();

private:
    PyThreadState* const _state;
};

using Seconds = std::chrono::duration<double>;

/// Calls `wait` with short limits until it returns true, or `limit` has passed. Throws what a signal's handler raises.
bool waitInterruptibly(const std::function<bool(Seconds)>& wait,
                       Seconds limit = Seconds(std::numeric_limits<double>::infinity()));

/// Runs `work` on a thread of its own. With `mayBeEndless`, the exit treats it like an unfinished job.
void runInBackground(std::function<void()> work, bool mayBeEndless);

/// Returns the result of `work`. If Ctrl-C interrupts the wait, the work goes on, so it must own all that it uses.
template <class Work> auto interruptibly(Work work) {
    const auto task = std::make_shared<std::packaged_task<decltype(work())()>>(std::move(work));
    auto result = task->get_future();
    runInBackground([task] { (*task)(); }, true);
    waitInterruptibly([&](Seconds limit) { return result.wait_for(limit) == std::future_status::ready; });
    return result.get();
}

/// Owns a handle whose destructor may wait for jobs, and destroys it in the background.
template <class Handle> std::shared_ptr<Handle> closedInBackground(Handle handle) {
    return {new Handle(std::move(handle)), [](Handle* last) { runInBackground([last] { delete last; }, false); }};
}

/// A future, and what must not be destroyed by the thread that waits for it.
struct Pending {
    Future future;
    std::shared_ptr<const void> owner;
};

/// Counts the job as unfinished until it ends.
Pending track(Future future, std::shared_ptr<const void> owner);
[[nodiscard]] bool anyUnfinished();

void bindWaiting(nb::module_& module);

} // namespace jcl::python
