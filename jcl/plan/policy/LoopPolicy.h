#pragma once

#include <jcl/plan/policy/Account.h>
#include <jcl/plan/policy/Prefetcher.h>
#include <jcl/plan/policy/RecentCommands.h>
#include <jcl/plan/policy/Strategy.h>
#include <jcl/protocol/Outcome.h>

#include <optional>

namespace jcl::plan {

struct GridView;
class JobView;
class LayoutMapping;
class PolicyState;

/// Chooses one strategy for all the jobs of the loop that the application repeats, and reviews it now and then.
///
/// A loop is expected to go on for as long as in the history, or else for its queued commands and then as long as it
/// has so far. Leaving a single device is a bet on that, and is made only if the account could bear the loss should the
/// loop end first.
class LoopPolicy {
public:
    /// Records a command that has been planned.
    void planned(PastCommand command) {
        _jobsPlanned += command.kind == PastCommand::Kind::Job ? 1 : 0;
        if (command.kind == PastCommand::Kind::Job && !homeFor(command.work))
            _lastInterruption = _recent.count();
        if (command.afterWait || command.kind == PastCommand::Kind::Read)
            _lastWait = _recent.count();
        _recent.add(std::move(command));
    }

    void ended(const Work& work, const Outcome& outcome);

    [[nodiscard]] const RecentCommands& recent() const { return _recent; }

    /// Reviews the strategy if that is due. If the partition changes, so does `mapping`.
    void review(const GridView& grid, PolicyState& state, const JobView& job, LayoutMapping& mapping);

    /// Empty unless the job belongs to the loop, and can run on the strategy's devices.
    [[nodiscard]] Partition partitionFor(const JobView& job, const LayoutMapping& mapping) const;

    /// Whether the strategy keeps this job at home, while its data may be split for others.
    [[nodiscard]] bool keepsUnsplit(const Work& work) const {
        return _unsplit.contains(PastCommand::kernelOf(work)) || (isOnTrial() && homeFor(work));
    }

    /// None unless the job belongs to the loop.
    [[nodiscard]] std::optional<DeviceId> homeFor(const Work& work) const {
        return _kernels.contains(PastCommand::kernelOf(work)) ? std::optional(_home) : std::nullopt;
    }

    /// None unless the loop has done most of the work since it began.
    [[nodiscard]] std::optional<DeviceId> mainHome() const { return _lead > 0 ? std::optional(_home) : std::nullopt; }

    /// None unless the loop runs on one device.
    [[nodiscard]] std::optional<DeviceId> onlyDevice() const {
        return _weights.size() == 1 ? std::optional(_home) : std::nullopt;
    }

    /// Whether the job's time on that far device could change the loop's strategy. Its reviews judge by one job.
    [[nodiscard]] bool wantsTime(const Work& work, DeviceId device) const {
        return _members == 0 || (work.key == _prospects.job && !_prospects.needless.contains(device));
    }

    /// Whether the home is so new that the loop's data may not be there yet.
    [[nodiscard]] bool isMoving() const { return _recent.count() < _movesUntil; }

    /// Whether the device seems so much better than the strategy that a first probe of this job is worth any cost.
    [[nodiscard]] bool isPromising(DeviceId device, const Work& work) const {
        return device == _prospects.promising && work.key == _prospects.job;
    }

    Account account;
    Prefetcher prefetcher;

private:
    /// What has happened since the last review, and what that review predicted.
    struct Period {
        double began = 0;
        std::uint64_t jobs = 0;
        std::vector<double> busySeconds = {}; // by device
        double otherSecondsPerJob = 0;        // predicted
        double gainPerJob = 0;                // against the best single device
        bool isSteady = false;                // the last move had ended before it
    };

    /// In rounds of the loop.
    struct Horizon {
        double past;
        double certain;
        double expected;
    };

    /// Whether a split loop is running a few rounds at home, to see what the split really gains.
    [[nodiscard]] bool isOnTrial() const { return _recent.count() < _trialUntil; }

    bool leads(const GridView& grid, const PastCommand& job, const std::vector<const PastCommand*>& loop);
    [[nodiscard]] Horizon horizonOf(const GridView& grid, const Work& work, const std::vector<const PastCommand*>& loop,
                                    bool afterWait);
    void resume(const GridView& grid, const Work& work);
    void settle(const GridView& grid);
    void considerTrial(const GridView& grid, const Work& work, const PricedStrategy& home, const PricedStrategy& split,
                       std::size_t length);
    void choose(const GridView& grid, PolicyState& state, const JobView& job, LayoutMapping& mapping,
                const std::vector<const PastCommand*>& loop);

    RecentCommands _recent;
    std::set<std::size_t> _kernels; // of the loop
    std::uint64_t _firstCommand = 0;
    std::uint64_t _lastWait = 0;         // the last command that shows that the application has waited
    std::uint64_t _lastInterruption = 0; // by a job of another kernel
    double _lead = 0;                    // the seconds of its jobs since it began, less those of other jobs
    std::size_t _mostQueued = 0;         // of its commands, at any review
    double _began = 0;
    double _reviewAt = 0;
    double _earliestReview = 0;         // for a kernel that is new to the loop
    std::size_t _members = 0;           // at the last review; 0 before the first
    std::optional<std::size_t> _leader; // the kernel for which a review that is due waits
    std::uint64_t _waitsUntil = 0;
    Period _period;
    std::uint64_t _jobsPlanned = 0;
    std::uint64_t _jobsEnded = 0;
    std::uint64_t _jobsUntilMoved = 0;

    DeviceId _home;
    std::vector<Weight> _weights;
    std::set<std::size_t> _unsplit;
    std::uint64_t _firstLayout = 0; // older layouts do not follow the strategy
    std::uint64_t _movesUntil = 0;
    std::uint64_t _trialUntil = 0;
    double _triedAt = 0;
    Prospects _prospects;
};

} // namespace jcl::plan
