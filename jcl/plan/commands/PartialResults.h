#pragma once

#include <jcl/plan/commands/EligibleDevices.h>
#include <jcl/plan/memory/Memory.h>

#include <optional>

namespace jcl::plan {

/// The partial results of a job that has reduction objects, from the rows that its chunks fill to the objects' buffers.
///
/// Rows lie in the planner's own buffers, so they travel and are evicted like any data. A device's chunks share one set
/// of rows, but a tentative chunk has its own.
class PartialResults {
public:
    /// Some rows in a buffer, on the device that made them.
    struct Rows {
        Candidate place;
        BufferId buffer;
        std::uint64_t count = 0;
        bool cleared = false;
    };

    PartialResults(const Members& members, Memory& memory, PolicyState& policies, Task& task,
                   const EligibleDevices& eligible)
        : _members(members), _memory(memory), _policies(policies), _task(task), _eligible(eligible) {}

    /// The rows for a chunk. Those of a tentative one must come back to `commit` or `discard`.
    Rows rowsFor(const Candidate& candidate, bool speculative);

    [[nodiscard]] Allocator::Request requestFor(const Rows& rows) const;

    /// Has the rows ready in their window. Returns the cause if they are spoiled.
    FailurePointer prepare(const Rows& rows, Window& window, Owner owner);

    /// Sends the device's results so far to the client, before it leaves or runs a tentative chunk that could hold them
    /// up. Returns the window to which they go, if there are any.
    Window* park(DeviceId device);

    void commit(const Rows& rows);
    void discard(const Rows& rows);

    /// Merges all along a tree of the devices, and writes the objects' buffers.
    void finish();

    /// Gives up all that is not tentative.
    void abandon();

private:
    struct Holdings {
        std::optional<Rows> open; // that chunks go on filling
        std::optional<Rows> sum;
        bool parked = false; // the client has `sum` too
    };

    void close(Holdings& holdings);
    void shrink(Rows& rows, std::uint64_t most);
    void absorb(Rows& into, Rows from);
    void writeObjects(Rows rows);

    /// A pointer of a kernel, and the bytes behind it.
    struct Use {
        Window* window;
        std::uint64_t bytes;
        bool reads;
        bool writes;
    };
    bool fetch(std::span<Allocator::Request> requests, std::size_t inputs, DeviceId device);
    void launch(const Rows& on, const char* kernel, std::uint64_t count, const std::vector<Use>& uses,
                std::initializer_list<std::uint64_t> numbers, Owner owner);

    [[nodiscard]] const Reducing& reducing() const { return _eligible.work().call->reducing; }
    [[nodiscard]] std::uint64_t bytesOf(const Rows& rows) const { return rows.count * reducing().rowBytes; }
    [[nodiscard]] Owner awaited() const { return {_task.id(), true}; }

    const Members& _members;
    Memory& _memory;
    PolicyState& _policies;
    Task& _task;
    const EligibleDevices& _eligible;
    std::map<DeviceId, Holdings> _holdings;
    FailurePointer _spoiled; // what some rows have met; the job fails with it once nothing is half done
};

} // namespace jcl::plan
