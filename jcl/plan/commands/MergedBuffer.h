#pragma once

#include <jcl/plan/commands/MergeProgram.h>
#include <jcl/plan/commands/SharedBuffer.h>

namespace jcl::plan {

/// A shared buffer that is merged or combined.
///
/// Each device counts its changes in each block of the buffer, and the planner waits for the counts. A block that no
/// device has changed keeps its holders. Any other goes to one of the devices that changed it, to which the rest send
/// their changes, packed. So scattered writes that turn out to lie apart move no data at all.
class MergedBuffer final : public SharedBuffer {
public:
    MergedBuffer(const Members& members, ProgramTable& programs, Memory& memory, TaskId task,
                 const BufferAccess& access);

    void prepare(DeviceId device, const StridedSet& touches, Interval writes, Interval wanted,
                 std::size_t receivers) override;
    bool putTogether(const StandIn& standIn) override;
    [[nodiscard]] FailurePointer failure() const override { return _failure ? _failure : _steps.spoiled(); }

private:
    /// As kernels/merge.cl counts them.
    struct Changes {
        std::uint32_t elements;
        std::uint32_t lanes;
    };
    struct Part {
        IntervalSet filled = {}; // the bytes of its copy that have their first contents
        IntervalSet blocks = {}; // that its chunks may write
        BufferSteps::Answer counts = {};
    };
    /// Consecutive blocks that the same devices have changed.
    struct Segment {
        Interval blocks;
        DeviceId owner;
        std::map<DeviceId, Changes> changes;
    };

    [[nodiscard]] bool isCombined() const { return _merging.way == Merging::Way::Combined; }
    [[nodiscard]] Interval blocksOf(Interval bytes) const;
    [[nodiscard]] Interval bytesOf(Interval blocks) const;
    void scan(DeviceId on, DeviceId device, const char* kernel, std::uint64_t number, Interval bytes,
              const BufferSteps::Use& output);
    void count(DeviceId on, DeviceId device, Part& part);
    [[nodiscard]] std::map<DeviceId, Changes> changesIn(std::uint64_t block) const;
    [[nodiscard]] std::vector<Segment> segments() const;
    void merge(const Segment& segment, const StandIn& standIn);

    const TaskId _task;
    const std::uint64_t _blockBytes;
    MergeProgram _program;
    std::map<DeviceId, Part> _parts;
    FailurePointer _failure;
};

} // namespace jcl::plan
