#pragma once

#include <jcl/plan/commands/BufferSteps.h>

#include <utility>

namespace jcl::plan {

/// A buffer that several devices write at once, each in a working copy. The buffer itself keeps its old contents until
/// the copies are put together.
///
/// A working copy is one of the planner's own buffers, of the same size, so it travels and fails like any data.
class SharedBuffer {
public:
    /// Gives the device on which to handle a device's copy: that one, or another if it is leaving.
    using StandIn = std::function<DeviceId(DeviceId)>;

    SharedBuffer(Memory& memory, TaskId task, const BufferAccess& access)
        : _memory(memory), _access(access), _merging(*access.merging()), _steps(memory, task, access.buffer) {}
    SharedBuffer(const SharedBuffer&) = delete;
    SharedBuffer& operator=(const SharedBuffer&) = delete;
    virtual ~SharedBuffer() = default;

    [[nodiscard]] BufferId buffer() const { return _access.buffer; }

    /// The device's copy, which the first call makes.
    BufferId copyOn(DeviceId device) {
        const auto [copy, isNew] = _copies.try_emplace(device);
        return isNew ? copy->second = _memory.spares.take(device, _access.bufferBytes) : copy->second;
    }

    /// Readies the device's copy for a chunk that `touches` and `writes` these bytes. Later chunks there will touch
    /// `wanted`, and so many `receivers` will have a copy.
    virtual void prepare(DeviceId device, const StridedSet& touches, Interval writes, Interval wanted,
                         std::size_t receivers) = 0;

    /// Called once all chunks are issued, and then until it returns true or there is a `failure`. It must wait to learn
    /// what the chunks have written.
    virtual bool putTogether(const StandIn& standIn) = 0;

    [[nodiscard]] virtual FailurePointer failure() const { return _steps.spoiled(); }

    void dropCopies() {
        for (const auto& [device, copy] : std::exchange(_copies, {}))
            _memory.spares.giveBack(device, copy);
    }

protected:
    Memory& _memory;
    const BufferAccess& _access;
    const Merging& _merging;
    BufferSteps _steps;
    std::map<DeviceId, BufferId> _copies;
};

} // namespace jcl::plan
