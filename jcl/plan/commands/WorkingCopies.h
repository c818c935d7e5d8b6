#pragma once

#include <jcl/plan/commands/SharedBuffer.h>
#include <jcl/plan/commands/Task.h>
#include <jcl/plan/memory/ProgramTable.h>
#include <jcl/plan/policy/JobView.h>

namespace jcl::plan {

/// Lets the devices of one job write the same buffers at once: their chunks run on copies, which are then put together.
class WorkingCopies {
public:
    WorkingCopies(const Members& members, ProgramTable& programs, Memory& memory, const JobView& job, Task& task)
        : _members(members), _programs(programs), _memory(memory), _job(job), _task(task) {}

    /// Later chunks run on copies. Those so far have followed each other on the buffers themselves, as on one device.
    void begin();
    [[nodiscard]] bool inUse() const { return !_buffers.empty(); }

    /// Readies the copies for the chunk, and returns the work with them in place of the buffers. Returns null, and
    /// fails the task, if the old contents are spoiled.
    const Work* prepare(const Chunk& chunk);

    /// Call once all chunks are issued, and then until it returns true or fails the task.
    bool putTogether();

    void abandon();

private:
    bool hasFailed();

    const Members& _members;
    ProgramTable& _programs;
    Memory& _memory;
    const JobView& _job;
    Task& _task;
    std::vector<std::unique_ptr<SharedBuffer>> _buffers; // lists come before their counters
    std::set<const SharedBuffer*> _finished;
    std::map<DeviceId, Work> _works;
};

} // namespace jcl::plan
