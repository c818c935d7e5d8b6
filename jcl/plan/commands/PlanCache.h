#pragma once

#include <jcl/plan/commands/TrackedCommand.h>
#include <jcl/plan/geometry/Work.h>
#include <jcl/plan/memory/ProgramTable.h>
#include <jcl/plan/policy/GridView.h>

#include <unordered_map>

namespace jcl::plan {

/// Keeps the instructions of earlier commands, so that a command which repeats one is not planned again. A job's values
/// may differ, but not its kernel, range, buffers or footprints.
///
/// It takes short jobs that ran as one launch. For a replicated program it also takes any launch, copy or fill on
/// pinned windows alone. Repeating such a command changes no holder, so the ranks that have no part in it can drop it.
class PlanCache {
public:
    using Command = TrackedCommand::Command;

    struct Plan {
        Command command;
        std::vector<RecordedInstruction> instructions;
        Work work = {}; ///< Of a job, as is the rest.
        Placement::Reason reason = {};
        double madeAt = 0;

        /// The operation of one of the instructions, with the values of a command that repeats this one.
        [[nodiscard]] Instruction::Operation operation(std::size_t index, const KernelCall* repeat) const;
    };
    static constexpr std::size_t mostInstructions = 2; ///< Of one plan: a `Send` and its `Receive`.

    PlanCache(const GridView& grid, const ProgramTable& programs) : _grid(grid), _programs(programs) {}

    /// Whether the plan of a job that runs as one launch on that device would be worth keeping.
    [[nodiscard]] bool wants(const Work& work, DeviceId device) const;
    /// Whether the plans of copies and fills on pinned windows would be.
    [[nodiscard]] bool wantsPinned() const { return _grid.options.pinsAreExclusive; }
    void add(Plan plan);

    /// Null if there is none. It may be out of date; see `holds`.
    [[nodiscard]] std::shared_ptr<const Plan> find(const Command& command) const;

    /// Whether a job's plan is recent, its device is present, and the job's data has not moved from there.
    [[nodiscard]] bool holds(const Plan& plan) const;

    /// Whether the plan touches only pinned windows, which hold all of its bytes, and needs no order but theirs.
    [[nodiscard]] bool changesNoHolder(const Plan& plan) const;

private:
    [[nodiscard]] bool isBuilt(const Plan& plan) const;

    const GridView& _grid;
    const ProgramTable& _programs;
    std::unordered_map<std::size_t, std::shared_ptr<const Plan>> _plans; // by a hash of the command
};

} // namespace jcl::plan
