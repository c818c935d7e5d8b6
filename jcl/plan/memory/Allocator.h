#pragma once

#include <jcl/plan/memory/Mover.h>

#include <span>

namespace jcl::plan {

/// Finds a chunk its windows on a device: reuses, grows, or evicts what was used least recently.
class Allocator {
public:
    struct Request {
        BufferId buffer;
        IntervalSet needed; ///< With gaps only where windows may be sparse.
        IntervalSet wanted; ///< What a new window should cover, since later chunks will need it.
        bool scratch = false;
        Window* window = nullptr; ///< The answer.
    };

    Allocator(const Members& members, WindowTable& table, Mover& mover)
        : _members(members), _table(table), _mover(mover) {}

    /// Answers the requests that have no window yet, at most one for a buffer. What they need must fit together.
    void place(DeviceId device, std::span<Request> requests, Owner owner);

    /// Brings home what the window alone holds, and releases it.
    void evict(Window& window, TaskId task);

private:
    Window* existing(DeviceId device, const Request& request);
    Window& create(DeviceId device, const Request& request, Owner owner);
    std::vector<Interval> heldBy(const Window& window, bool alone);
    void makeRoom(DeviceId device, std::uint64_t bytes, Owner owner);

    const Members& _members;
    WindowTable& _table;
    Mover& _mover;
    std::uint64_t _now = 0; // counts the calls; a window that was used now is not evicted
};

} // namespace jcl::plan
