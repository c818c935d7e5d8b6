#pragma once

#include <jcl/plan/commands/SharedBuffer.h>

namespace jcl::plan {

/// A shared buffer to which work-items append through a counter. Each device fills its copy from the start, and the
/// copies are joined in the order of the devices, behind the counter's old value and up to the list's bound.
class JoinedList final : public SharedBuffer {
public:
    /// `counter` is the combined buffer with the counter. It must not be put together before the first call here.
    JoinedList(Memory& memory, TaskId task, const BufferAccess& access, SharedBuffer& counter)
        : SharedBuffer(memory, task, access), _counter(counter) {}

    void prepare(DeviceId device, const StridedSet& /*touches*/, Interval /*writes*/, Interval /*wanted*/,
                 std::size_t /*receivers*/) override {
        copyOn(device);
    }
    bool putTogether(const StandIn& standIn) override;

private:
    void join(const StandIn& standIn);

    SharedBuffer& _counter;
    BufferSteps::Answer _old;
    std::map<DeviceId, BufferSteps::Answer> _lengths;
};

} // namespace jcl::plan
