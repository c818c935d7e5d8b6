#pragma once

#include <jcl/plan/commands/EligibleDevices.h>
#include <jcl/plan/memory/Memory.h>

#include <optional>

namespace jcl::plan {

/// Keeps a reduction's partial results, and merges them into the buffers of the reduction objects.
///
/// A row is one copy of all the job's reduction objects. Rows lie in the planner's own buffers, so they move and are
/// evicted like any data. A device's chunks share one set of rows, but a speculative chunk has its own.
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

    /// The rows for a chunk. A speculative chunk's rows must later be passed to `commit` or `discard`.
    Rows rowsFor(const Candidate& candidate, bool speculative);

    [[nodiscard]] Allocator::Request requestFor(const Rows& rows) const;

    /// Fetches the rows into their window, or clears them if they are new. Returns the cause if they are spoiled.
    FailurePointer prepare(const Rows& rows, Window& window, Owner owner);

    /// Sends the device's results so far to the client, before the device leaves or runs a speculative chunk that could
    /// block the download. Returns the client's window for them, or null if there are none.
    Window* park(DeviceId device);

    void commit(const Rows& rows);
    void discard(const Rows& rows);

    /// Merges all rows along a tree of the devices, and writes the objects' buffers.
    void finish();

    /// Discards all rows except those of speculative chunks.
    void abandon();

private:
    struct Holdings {
        std::optional<Rows> open; // still being added to by chunks
        std::optional<Rows> sum;
        bool parked = false; // the client has `sum` too
    };

    void close(Holdings& holdings);
    void shrink(Rows& rows, std::uint64_t most);
    void absorb(Rows& into, Rows from);
    void writeObjects(Rows rows);

    /// A pointer argument of a kernel, and how many bytes the kernel touches through it.
    struct Use {
        Window* window;
        std::uint64_t bytes;
        bool reads;
        bool writes;
    };
    bool fetch(std::span<Allocator::Request> requests, std::size_t inputs, DeviceId device);
    void launch(const Rows& on, const char* kernel, std::uint64_t count, const std::vector<Use>& uses,
                const std::vector<std::uint64_t>& numbers, Owner owner);

    [[nodiscard]] const Reducing& reducing() const { return _eligible.work().call->reducing; }
    [[nodiscard]] std::uint64_t bytesOf(const Rows& rows) const { return rows.count * reducing().rowBytes; }
    [[nodiscard]] Owner awaited() const { return {_task.id(), true}; }

    const Members& _members;
    Memory& _memory;
    PolicyState& _policies;
    Task& _task;
    const EligibleDevices& _eligible;
    std::map<DeviceId, Holdings> _holdings;
    FailurePointer _spoiled; // set if rows are spoiled; the job fails with it at the end of `finish`
};

} // namespace jcl::plan
