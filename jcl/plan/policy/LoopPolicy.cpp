#include <jcl/plan/policy/LoopPolicy.h>

#include <jcl/plan/geometry/Footprint.h>
#include <jcl/plan/policy/LayoutMapping.h>
#include <jcl/plan/policy/StrategySearch.h>

#include <array>

namespace jcl::plan {
namespace {

bool isJob(const PastCommand* command) {
    return command->kind == PastCommand::Kind::Job;
}

bool differOnlyInShares(const Strategy& one, const Strategy& other) {
    return one.home == other.home && one.unsplit == other.unsplit &&
           std::ranges::equal(one.parts, other.parts, {}, &Part::device, &Part::device);
}

/// Whether the CPU devices of some machine have more compute units than it has cores.
bool oversubscribes(const GridView& grid, const Partition& parts) {
    std::map<std::size_t, std::uint64_t> units; // by machine
    return std::ranges::any_of(parts, [&](const Part& part) {
        const DeviceInfo& info = grid.members[part.device].info;
        return info.type == DeviceType::Cpu && info.hostCores > 0 &&
               (units[grid.costs.machineOf(part.device)] += info.computeUnits) > info.hostCores;
    });
}

/// How long the loop's reads may wait for checkpoints, as they do for results that depend on an order.
double secondsForReads(const GridView& grid, const std::vector<const PastCommand*>& loop, bool splits) {
    std::uint64_t mostRead = 0;
    bool isOrderDependent = false;
    for (const PastCommand* command : loop) {
        mostRead = std::max(mostRead, command->kind == PastCommand::Kind::Read ? command->bytes.size() : 0);
        isOrderDependent = isOrderDependent || (isJob(command) && dependsOnOrder(*command->work.call, splits));
    }
    if (!grid.members.recovers || !isOrderDependent || mostRead == 0)
        return 0;
    return mostRead <= PlannerOptions::tinyReadBytes ? grid.options.spareCheckpointSeconds
                                                     : std::numeric_limits<double>::infinity();
}

} // namespace

Partition LoopPolicy::partitionFor(const JobView& job, const LayoutMapping& mapping) const {
    const Work& work = job.work();
    if (!homeFor(work))
        return {};
    Partition parts;
    if (work.units == 1 || keepsUnsplit(work) || _weights.size() == 1)
        parts = {{_home, work.all()}};
    else if (mapping.exact() && (mapping.layout()->number >= _firstLayout || mapping.isPart()))
        parts = mapping.partition(work);
    else
        parts = partitionBy(_weights, work.units, false);
    const bool usable = std::ranges::all_of(parts, [&](const Part& part) { return job.find(part.device) != nullptr; });
    return usable ? parts : Partition();
}

/// Whether the job is about the longest that can split, or none can. If not, the review waits for that one.
bool LoopPolicy::leads(const GridView& grid, const PastCommand& job, const std::vector<const PastCommand*>& loop) {
    const auto weightOf = [&](const PastCommand* command) {
        return command->work.units > 1 ? RunTimes(grid, command->work).least() : 0;
    };
    const PastCommand* longest = std::ranges::max(loop, {}, weightOf);
    if (weightOf(&job) >= 0.7 * weightOf(longest) || (_leader && _recent.count() >= _waitsUntil))
        return true;
    if (!_leader)
        _waitsUntil = _recent.count() + RecentCommands::capacity;
    _leader = longest->kernel();
    return false;
}

void LoopPolicy::ended(const Work& work, const Outcome& outcome) {
    ++_jobsEnded;
    ++_period.jobs;
    _period.busySeconds.resize(std::max(_period.busySeconds.size(), outcome.deviceStats.size()));
    for (std::size_t i = 0; i < outcome.deviceStats.size(); ++i) {
        _period.busySeconds[i] += outcome.deviceStats[i].busySeconds;
        _lead += (homeFor(work) ? 1 : -1) * outcome.deviceStats[i].busySeconds;
    }
}

/// Compares what the last period really took with its prediction.
void LoopPolicy::settle(const GridView& grid) {
    if (!_period.isSteady || _period.jobs == 0)
        return;
    const double now = grid.clock.busy;
    const Tuning& tuning = grid.options.tuning;
    const auto jobs = static_cast<double>(_period.jobs);
    const double overrun =
        ((now - _period.began - std::ranges::max(_period.busySeconds)) / jobs) - _period.otherSecondsPerJob;
    const Account::Kind kind{grid.costs.machineOf(_home), _weights.size()};
    account.overran(kind, overrun, now);
    if (_weights.size() > 1)
        account.add(jobs * (_period.gainPerJob - account.overrun(tuning, kind, now) +
                            account.overrun(tuning, {kind.machine, 1}, now)));
}

/// Until the first review, the jobs that the last run repeated go to the device on which it ended, unless a near one
/// is of the same model.
void LoopPolicy::resume(const GridView& grid, const Work& work) {
    const auto home =
        grid.costs.history.jobsToCome(work) > 1 ? grid.costs.history.formerHome(work.key.program) : std::nullopt;
    const auto isAsGood = [&](DeviceId other) {
        return grid.costs.isNear(other) && grid.costs.isFarTwin(*home, other);
    };
    if (!home || std::ranges::any_of(grid.members.present(), isAsGood))
        return;
    _home = *home;
    _weights = {{_home, 1}};
    _kernels.insert(PastCommand::kernelOf(work));
    _movesUntil = _recent.count() + 1;
}

/// A loop may have been split from its start, or its time at home may be from when builds slowed it. So that time is
/// measured if the devices share cores, or interfere so much that the split gains little.
void LoopPolicy::considerTrial(const GridView& grid, const Work& work, const PricedStrategy& home,
                               const PricedStrategy& split, std::size_t length) {
    constexpr std::uint64_t rounds = 2; // the first also touches pages
    const Tuning& tuning = grid.options.tuning;
    const double now = grid.clock.busy;
    const double loss =
        (2 * (home.first - home.later)) + (rounds * (home.later - split.later)); // the data also returns
    const bool isDoubtful = oversubscribes(grid, split.strategy.parts) ||
                            (grid.costs.interference(work.key, _home).speeds(tuning, grid.clock.worked) &&
                             home.later < tuning.clearGain * split.later);
    if (!isDoubtful || now < tuning.trialSpacing * _triedAt || loss > tuning.exploring * (now - _began))
        return;
    _trialUntil = _recent.count() + (rounds * length);
    _triedAt = now;
    _period.isSteady = false;
}

void LoopPolicy::review(const GridView& grid, PolicyState& state, const JobView& job, LayoutMapping& mapping) {
    const Work& work = job.work();
    const double now = grid.clock.busy;
    const std::size_t kernel = PastCommand::kernelOf(work);
    if (_members == 0)
        resume(grid, work);
    const bool isDue =
        now >= (homeFor(work) ? _reviewAt : _earliestReview) || _members != grid.members.size() ||
        std::ranges::any_of(_weights, [&](const Weight& one) { return !grid.members[one.device].isPresent(); });
    if (!isDue || isOnTrial() || (_leader && *_leader != kernel && _recent.count() < _waitsUntil))
        return;
    const PastCommand next{.work = work, .afterWait = job.afterWait};
    const std::vector<const PastCommand*> loop = _recent.loopFrom(next);
    if (loop.empty() || RunTimes(grid, work).least() == 0 || !leads(grid, next, loop))
        return;
    _leader.reset();
    if (_members == 0 || !_kernels.contains(kernel)) {
        _firstCommand = _recent.count() - loop.size();
        _began = now;
        _mostQueued = 0;
        _lead = 0;
        _period = {};
    }
    settle(grid);
    choose(grid, state, job, mapping, loop);
}

LoopPolicy::Horizon LoopPolicy::horizonOf(const GridView& grid, const Work& work,
                                          const std::vector<const PastCommand*>& loop, bool afterWait) {
    const auto length = static_cast<double>(loop.size());
    double ownJobs = 0; // those of this kernel that are queued
    double ownItems = 0;
    const std::size_t queued = grid.policies.countUnplanned([&](const KernelCall& call) {
        if (call.signature->name == work.call->signature->name) {
            ++ownJobs;
            ownItems += static_cast<double>(call.range.items());
        }
        return std::ranges::any_of(loop, [&](const PastCommand* command) {
            return isJob(command) && command->work.call->signature->name == call.signature->name;
        });
    });

    const auto perRound =
        static_cast<double>(std::ranges::count(loop, PastCommand::kernelOf(work), &PastCommand::kernel));
    // Before the application's first wait, the loop may lack a read that changes everything.
    const bool isComplete = afterWait || _lastWait > _firstCommand;
    // Between the stretches of a loop that is the lesser part of the work, other jobs may take its data back.
    const bool isMain = _lead >= 0;
    const double remembered =
        isComplete && isMain ? static_cast<double>(grid.costs.history.jobsToCome(work)) / std::max(perRound, 1.0) : 0;
    const double certain =
        std::max({1.0, static_cast<double>(queued) / length, grid.options.tuning.trustInHistory * remembered});
    const double past = static_cast<double>(_recent.count() - (isMain ? _firstCommand : _lastInterruption)) / length;
    // Working off a queue that the application has not refilled is no sign that it will.
    _mostQueued = std::max(_mostQueued, queued);
    const double drained = static_cast<double>(_mostQueued - queued) / length;
    const double expected = remembered > 0 ? std::max(certain, remembered) : certain + std::max(past - drained, 0.0);
    // The rounds of a loop over a triangle shrink, and so count for less than this one.
    const double size = ownJobs > 0 ? std::min(ownItems / ownJobs / static_cast<double>(work.range.items()), 1.0) : 1;
    return {past, std::max(size * certain, 1.0), std::max(size * expected, 1.0)};
}

void LoopPolicy::choose(const GridView& grid, PolicyState& state, const JobView& job, LayoutMapping& mapping,
                        const std::vector<const PastCommand*>& loop) {
    const Tuning& tuning = grid.options.tuning;
    const Work& work = job.work();
    const double now = grid.clock.busy;
    const auto jobs = static_cast<double>(std::ranges::count_if(loop, isJob));
    const Horizon horizon = horizonOf(grid, work, loop, job.afterWait);
    const double certain = horizon.certain;
    const std::array forReads{secondsForReads(grid, loop, false), secondsForReads(grid, loop, true)};
    double usedForReads = 0;
    const auto secondsOf = [&](const PricedStrategy& priced, double rounds) {
        const Account::Kind kind{grid.costs.machineOf(priced.strategy.home), priced.strategy.parts.size()};
        const double checkpoints =
            grid.members.recovers ? std::min(tuning.checkpointShare, priced.gather / tuning.checkpointSeconds) : 0;
        const double spare = std::max(forReads.at(priced.splits() ? 1 : 0) - usedForReads, 0.0);
        return priced.seconds(rounds) + std::min(rounds * priced.gather, spare) +
               (rounds * std::max(checkpoints * priced.later, jobs * account.overrun(tuning, kind, now)));
    };
    const auto cost = [&](const PricedStrategy& priced) {
        return secondsOf(priced, horizon.expected) * (priced.splits() ? 1 + tuning.margin : 1);
    };

    StrategySearch search(grid, job, loop, cost);
    const PricedStrategy* current = nullptr;
    Partition parts = partitionFor(job, mapping);
    const auto isTimed = [&](const Part& part) {
        return job.find(part.device) && grid.costs.speed(work.key, part.device).known();
    };
    if (parts.empty() && mapping.exact() && std::ranges::all_of(mapping.partition(work), isTimed))
        parts = mapping.partition(work);
    if (!parts.empty()) {
        const bool keepsHome = homeFor(work) && std::ranges::count(parts, _home, &Part::device) != 0;
        current = &search.price({keepsHome ? _home : largestOf(parts).device, parts,
                                 keepsHome && parts.size() > 1 ? _unsplit : std::set<std::size_t>()});
        usedForReads = horizon.past * current->gather;
    }
    const std::deque<PricedStrategy>& all = search.search();
    if (all.empty())
        return;

    const DeviceId home = current != nullptr ? current->strategy.home : search.home();
    const auto movesToTwin = [&](const PricedStrategy& priced) {
        return grid.costs.isFarTwin(priced.strategy.home, home);
    };
    const auto isBet = [&](const PricedStrategy& priced) {
        return &priced != current && (priced.splits() || movesToTwin(priced));
    };
    double safest = std::numeric_limits<double>::infinity();
    double alone = safest;
    for (const PricedStrategy& priced : all) {
        safest = std::min(safest, isBet(priced) ? safest : secondsOf(priced, certain));
        alone = std::min(alone, priced.splits() ? alone : priced.later);
    }
    const auto stakeOf = [&](const PricedStrategy& priced) { // a move to a twin stakes all that it costs
        if (!isBet(priced))
            return 0.0;
        const double staying = current != nullptr ? current->first : 0;
        return std::max(priced.splits() ? secondsOf(priced, certain) - safest : priced.seconds(1) - staying, 0.0);
    };
    // A split may risk as much as the move to another single device that would be made in its place.
    const PricedStrategy& otherwise = *std::ranges::min_element(
        all, {}, [&](const PricedStrategy& priced) { return std::pair(isBet(priced), cost(priced)); });
    const double mostStake = std::max({account.credit(tuning, now), secondsOf(otherwise, certain) - safest, 0.0});
    const auto handicapped = [&](const PricedStrategy& priced) { // a change must beat the noise of the measurements
        if (current == nullptr || &priced == current)
            return cost(priced);
        double error = 0;
        for (const Part& part : priced.strategy.parts)
            error = std::max(error, search.times().error(part.device));
        return cost(priced) *
               (1 + tuning.margin + (differOnlyInShares(priced.strategy, current->strategy) ? 2 * error : 0));
    };
    const PricedStrategy& best = *std::ranges::min_element(all, {}, [&](const PricedStrategy& priced) {
        const bool isHasty = // in a young loop, a twin's lead is due to first runs
            !priced.splits() && movesToTwin(priced) && (_lead <= 0 || now - _began < tuning.settlingSeconds);
        return std::tuple(isHasty, stakeOf(priced) > mostStake, handicapped(priced));
    });
    account.add(-stakeOf(best));
    prefetcher.aim(grid, loop, best.strategy, std::ranges::min_element(all, {}, handicapped)->strategy);

    _prospects = search.prospects(best);

    const Strategy& strategy = best.strategy;
    if (&best != current || !homeFor(work)) {
        _movesUntil = _recent.count() + (2 * loop.size());
        _jobsUntilMoved = _jobsPlanned + static_cast<std::uint64_t>(jobs);
        _firstLayout = state.layouts + 1;
        mapping = LayoutMapping(state, work, strategy.parts, true);
    }
    _home = strategy.home;
    _unsplit = strategy.unsplit;
    _weights = weightsOf(strategy.parts);
    _kernels.clear();
    for (const PastCommand* command : loop)
        _kernels.insert(command->kernel());
    _members = grid.members.size();
    _period = {now,
               0,
               {},
               (best.later - best.kernels) / jobs,
               std::max(alone - best.later, 0.0) / jobs,
               _jobsEnded >= _jobsUntilMoved};
    if (best.splits() && current != nullptr && current->splits())
        considerTrial(grid, work, search.price({_home, {{_home, work.all()}}}), best, loop.size());
    // A young loop rests on few measurements.
    _earliestReview = now + (search.ownSeconds() / tuning.reviewShare);
    _reviewAt = std::max(now + std::min(tuning.reviewSeconds, now - _began), _earliestReview);
}

} // namespace jcl::plan
