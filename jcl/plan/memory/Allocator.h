#pragma once

#include <jcl/plan/memory/Mover.h>

#include <span>

namespace jcl::plan {

/// Finds the windows that a chunk needs on a device. It reuses or grows windows, and evicts the least recently used.
class Allocator {
public:
    struct Request {
        BufferId buffer;
        IntervalSet needed; ///< With gaps only where windows may be sparse.
        IntervalSet wanted; ///< What a new window should cover, since later chunks will need it.
        bool scratch = false;
        Window* window = nullptr; ///< The result of `place`.
    };

    Allocator(const Members& members, WindowTable& table, Mover& mover)
        : _members(members), _windows(table), _mover(mover) {}

    /// Gives a window to each request that has none. A buffer may occur only once, and the needed bytes must all fit.
    void place(DeviceId device, std::span<Request> requests, Owner owner);

    /// Counts as a use of the window, which puts off its eviction.
    void touch(Window& window) { window.lastUsed = ++_now; }

    /// Fetches to the client the bytes that only this window holds, and releases the window.
    void evict(Window& window, TaskId task);

private:
    Window* existing(DeviceId device, const Request& request);
    Window& create(DeviceId device, const Request& request, Owner owner);
    StridedSet heldBy(const Window& window, bool alone);
    void makeRoom(DeviceId device, std::uint64_t bytes, Owner owner);

    const Members& _members;
    WindowTable& _windows;
    Mover& _mover;
    std::uint64_t _now = 0; // counts calls of `place`; windows used in the current call are not evicted
};

} // namespace jcl::plan
