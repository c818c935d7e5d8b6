#pragma once

#include <jcl/plan/commands/DynamicRun.h>
#include <jcl/plan/commands/IndexBounds.h>
#include <jcl/plan/policy/LayoutMapping.h>
#include <jcl/plan/policy/Placer.h>
#include <jcl/plan/policy/StaticPolicy.h>

#include <optional>

namespace jcl::plan {

/// The parts of the planner that a job changes. `JobPlan` hands each of its helpers only those that it needs.
struct JobServices {
    Clock& clock;
    Members& members;
    CostModel& costs;
    Schedule& schedule;
    ProgramTable& programs;
    Memory& memory;
    PolicyState& policies;
    PlanCache& plans;
};

/// Plans one job, which is either partitioned at once or scheduled dynamically.
class JobPlan final : public Task {
public:
    JobPlan(const GridView& grid, const JobServices& services, const RunJob& command, const TrackedCommand& given);

    void advance() override;
    [[nodiscard]] Placer* awaitsPlace() override;
    void fetchToClient(const Claim& claim, TaskId reader) override;
    void launchEnded(const PendingInstruction& pending, const Completion& completion) override;
    void narrowed() override;
    void memberJoined(DeviceId device) override;
    void memberLeaves(DeviceId device, const std::string& reason) override;
    void memberLost(DeviceId device, const FailurePointer& failure) override;
    void conclude() override;
    [[nodiscard]] PartialResults* partials() override { return _call->reduces() ? &_partials : nullptr; }
    [[nodiscard]] bool canStayWhole() const override;
    [[nodiscard]] double progress() const override;

private:
    /// Whether the job still follows an earlier one's plan. If not, it is planned like any other from now on.
    bool reusesPlan();
    void runAsBefore();

    /// Returns false while the bounds of the call's indices are being found.
    bool narrowByIndices();
    /// Called at every `advance` until the job is planned, since a policy may wait for builds, probes or chunks.
    void decide();
    void decideAdaptively();
    void decideStatically();
    /// Starts the probes that the weights need, and returns none until those have ended.
    [[nodiscard]] std::optional<std::vector<Weight>> decideWeights();
    void runWhole();

    void runDynamically(ChunkScheduler::Setup setup);
    void run(const Partition& partition);
    void startAndRemember(const Chunk& whole);

    void noteUses();
    void learn(DeviceId device, std::uint64_t items, double seconds, double ownSeconds);
    [[nodiscard]] bool isPlacedWhole() const {
        return _call->balancing.isAdaptive() && !_sharesOnly && _eligible.isWhole();
    }
    /// Whether the job is one of those for which a loop's strategy is chosen.
    [[nodiscard]] bool isPriced() const {
        return _call->balancing.isAdaptive() && !_sharesOnly && _grid.members.size() > 1 &&
               (_call->anyDevice || _call->devices.size() > 1);
    }
    void exclude(DeviceId device, const std::string& reason);
    void spoil() override;
    [[nodiscard]] std::string whyIdle(DeviceId device) const;

    [[nodiscard]] const Work& work() const { return _eligible.work(); }

    const GridView& _grid;
    const JobServices& _services;
    std::shared_ptr<const KernelCall> _call;
    const bool _sharesOnly; // the application only asks how the job would be divided, so nothing runs

    EligibleDevices _eligible;
    PartialResults _partials{_grid.members, _services.memory, _services.policies, *this, _eligible};
    WorkingCopies _copies{_grid.members, _services.programs, _services.memory, _eligible, *this};
    ChunkPlanner _chunks{_grid, _services.members, _services.schedule, _services.memory, work(), *this, &_copies};
    std::unique_ptr<IndexBounds> _indices;
    std::shared_ptr<const PlanCache::Plan> _reused;    // unless it is null, `_eligible` lists no devices
    PooledVector<std::shared_ptr<std::byte>> _inPlace; // keeps the client's memory alive for in-place launches
    Placer _placer{_grid, _eligible, _services.policies, _services.costs.history};
    std::unique_ptr<DynamicRun> _dynamic;
    LayoutMapping _mapping;
    std::uint64_t _itemsDone = 0;
    bool _runsWhole = false;
    bool _issued = false;  // all its chunks are
    bool _probing = false; // used, like `_measured`, only without dynamic scheduling
    bool _measured = false;
};

} // namespace jcl::plan
