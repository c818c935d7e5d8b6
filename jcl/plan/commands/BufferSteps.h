#pragma once

#include <jcl/plan/memory/Memory.h>

namespace jcl::plan {

/// Issues small steps on devices for one task, each with the windows and transfers that it needs. Once some input has
/// turned out to be spoiled, the steps do nothing.
class BufferSteps {
public:
    /// The bytes of a buffer that a step touches. A step names a buffer only once.
    struct Use {
        BufferId buffer;
        Strided bytes;
        bool reads = true;
        bool writes = false;
        Interval wanted = {}; ///< What a new window should cover too, for later steps.
    };
    using Answer = std::shared_ptr<const std::optional<std::string>>;

    /// The transfers count towards `served`, a buffer of the application's.
    BufferSteps(Memory& memory, TaskId task, BufferId served) : _memory(memory), _owner{task, true, served} {}

    /// Runs a kernel that was not rewritten. It gets the launch's arguments, and then a pointer and an offset for each
    /// use.
    void launch(DeviceId device, Launch launch, const std::vector<Use>& uses);

    /// `receivers` is as in `FetchReason`.
    void copy(DeviceId device, const Use& from, const Use& to, std::size_t receivers = 1);

    /// The answer comes once the instruction has retired, and never if it fails.
    [[nodiscard]] Answer peek(DeviceId device, const Use& use);

    [[nodiscard]] const FailurePointer& spoiled() const { return _spoiled; }

private:
    /// Empty if an input is spoiled.
    std::vector<Window*> windowsFor(DeviceId device, const std::vector<Use>& uses, std::size_t receivers = 1);

    Memory& _memory;
    const Owner _owner;
    FailurePointer _spoiled;
};

} // namespace jcl::plan
