#include <jcl/plan/policy/SplitGain.h>

#include <jcl/plan/policy/StrategySearch.h>

namespace jcl::plan {
namespace {

/// A job for all present devices, none of which has built it.
struct ImaginedJob : JobView {
    ImaginedJob(const GridView& grid, const std::shared_ptr<const KernelCall>& call, double seconds)
        : JobView(grid, {}, noClaims, noQueue) {
        _work = workOnAll(grid, call);
        _assumedSeconds = seconds;
        for (const DeviceId device : grid.members.present())
            _suitable.push_back(
                {.device = device, .maxUnits = _work.units, .fitUnits = _work.units, .member = &grid.members[device]});
    }

    static inline const Claims noClaims;
    static inline const std::optional<SerialQueue> noQueue;
};

} // namespace

SplitGain::SplitGain(const GridView& grid, const std::shared_ptr<const KernelCall>& call, double seconds,
                     double rounds) {
    const ImaginedJob job(grid, call, seconds);
    if (job.suitable().empty())
        return;
    const PastCommand next{.work = job.work(), .afterWait = job.afterWait};
    std::vector<const PastCommand*> loop = grid.policies.loop.recent().loopFrom(next);
    std::deque<PastCommand> splittable;
    double splittableSeconds = loop.empty() ? seconds : 0;
    for (const PastCommand*& command : loop) {
        if (const auto& past = command->work.call; past && past->splittable)
            command = &splittable.emplace_back(
                PastCommand{.work = workOnAll(grid, past->splittable), .afterWait = command->afterWait});
        splittableSeconds += command->work.units > 1 ? RunTimes(grid, command->work).least() : 0;
    }
    isOfLoop = !loop.empty();
    const auto cost = [&](const PricedStrategy& priced) { return priced.seconds(isOfLoop ? rounds : 1); };
    StrategySearch search(grid, job, next, loop, cost);
    const std::deque<PricedStrategy>& all = search.search();
    ownSeconds = search.ownSeconds();
    if (splittableSeconds == 0 || std::ranges::none_of(all, &PricedStrategy::splits))
        return;
    const auto best = [&](bool splits) -> const PricedStrategy& {
        return *std::ranges::min_element(
            all, {}, [&](const PricedStrategy& one) { return std::pair(one.splits() != splits, cost(one)); });
    };
    const double first = best(false).seconds(1) - best(true).seconds(1);
    const double each = isOfLoop ? best(false).later - best(true).later : first;
    fraction = std::clamp(each / splittableSeconds, 0.0, 1.0);
    const auto jobs = std::ranges::count(loop, PastCommand::Kind::Job, &PastCommand::kind);
    secondsPerJob = std::max(each, 0.0) / std::max(static_cast<double>(jobs), 1.0);
    outlay = std::max(each - first, 0.0);
}

} // namespace jcl::plan
