#include <jcl/plan/policy/StrategySearch.h>

#include <jcl/plan/policy/Traffic.h>

namespace jcl::plan {
namespace {

/// Of a larger grid only so many are priced singly, so that a search grows no faster than the grid.
constexpr std::size_t mostSingles = 8;

DeviceId homeOf(const GridView& grid, const JobView& job) {
    const LoopPolicy& loop = grid.policies.loop;
    std::optional<DeviceId> home = loop.homeFor(job.work());
    home = home ? home : loop.mainHome();
    const auto busySeconds = [&](DeviceId device) { return grid.members[device].total.busySeconds; };
    return home && grid.members[*home].isPresent() ? *home : std::ranges::max(job.devices(), {}, busySeconds);
}

} // namespace

StrategySearch::StrategySearch(const GridView& grid, const JobView& job, const std::vector<const PastCommand*>& loop,
                               Cost cost)
    : _grid(grid), _job(job), _cost(std::move(cost)),
      _command{.work = job.work(), .afterWait = job.afterWait || loop.empty()}, _home(homeOf(grid, job)),
      _resultsGoTo(loop.empty() && (grid.policies.loop.homeFor(job.work()) || job.continuesWork(grid))
                       ? _home
                       : Location::client()),
      _next{&_command, job.isWhole() && loop.empty() ? RunTimes(grid, job.work(), pointOf(job.work()))
                                                     : RunTimes(grid, job.work())} {
    SequenceCost::addHoldings(grid, _command, _holdings);
    for (const PastCommand* command : loop) {
        _loop.push_back({command, command->work.call ? RunTimes(grid, command->work, &_next.times) : RunTimes()});
        SequenceCost::addHoldings(grid, *command, _holdings);
    }
}

bool StrategySearch::isTimed(DeviceId device) const {
    return _grid.costs.speed(_job.work().key, device).known() || _trusted.contains(device);
}

double StrategySearch::ownSeconds() const {
    constexpr double secondsPerVisit = 1e-6;
    return secondsPerVisit * static_cast<double>(_visits);
}

const PricedStrategy& StrategySearch::price(const Strategy& strategy) {
    if (const auto found = std::ranges::find(_priced, strategy, &PricedStrategy::strategy); found != _priced.end())
        return *found;
    return _priced.emplace_back(priceAnew(strategy));
}

PricedStrategy StrategySearch::priceAnew(const Strategy& strategy) {
    PricedStrategy priced{strategy};
    SequenceCost cost(_grid, _job, strategy, _holdings);
    priced.first = cost.add(_next);
    for (std::size_t i = 1; i < _loop.size(); ++i)
        priced.first += cost.add(_loop[i]);
    if (!_loop.empty()) {
        std::ranges::fill(cost.loads, 0);
        cost.kernelSeconds = 0;
    }
    for (const SequenceCost::Command& command : _loop)
        priced.later += cost.add(command);
    priced.kernels = cost.kernelSeconds;
    priced.gather = cost.secondsToGather(_resultsGoTo);
    priced.usesNetwork = cost.usesNetwork;
    priced.loads = std::move(cost.loads);
    _visits += cost.visits;
    if (_loop.empty() && burdensHome(priced))
        priced.burdens = _home;
    return priced;
}

/// Results travel to the home only when its next job asks for them, and all traffic on the network takes its cores.
bool StrategySearch::burdensHome(const PricedStrategy& priced) {
    const auto isAway = [this](const Part& part) {
        return _grid.costs.machineOf(part.device) != _grid.costs.machineOf(_home);
    };
    if (std::ranges::none_of(priced.strategy.parts, isAway))
        return false;
    if (!_secondsAtHome)
        _secondsAtHome = priceAlone(_home).seconds(1);
    const double waiting = _resultsGoTo.isClient() ? 0 : priced.gather;
    return waiting + (_grid.options.tuning.nuisance * (priced.seconds(1) - priced.kernels)) > *_secondsAtHome;
}

/// The devices that have been timed, except for a CPU whose cores do more good by copying for a GPU.
StrategySearch::Devices StrategySearch::helpers() const {
    const Work& work = _job.work();
    const auto isWritten = [&](const CallArgument& argument) {
        return std::ranges::any_of(_loop, [&](const SequenceCost::Command& command) {
            return command.past->kind == PastCommand::Kind::Write && command.past->buffer == argument.access.buffer;
        });
    };
    const bool streams = _loop.empty() || std::ranges::any_of(work.call->arguments, isWritten);
    Devices timed;
    std::vector<UnitCost> costs;
    for (const Candidate& candidate : _job.suitable()) {
        if (!isTimed(candidate.device))
            continue;
        const bool isFed = streams && candidate.member->info.type == DeviceType::Gpu;
        const Traffic traffic(_grid, work, candidate.device, isFed ? work.all() : Interval());
        timed.push_back(candidate.device);
        costs.push_back({&candidate.member->info, times().on(candidate.device),
                         isFed ? _grid.costs.transferSeconds(candidate.device, traffic.slicedIn + traffic.out) : 0});
    }
    Devices helpful;
    for (std::size_t i = 0; i < timed.size(); ++i) {
        if (costs[i].device->type != DeviceType::Cpu ||
            std::ranges::none_of(costs, [&](const UnitCost& other) { return costs[i].yieldsCoresTo(other); }))
            helpful.push_back(timed[i]);
    }
    return helpful;
}

/// Drops the smallest shares, which together gain less than misjudging them may cost.
Strategy StrategySearch::strategyFor(std::vector<Weight> weights) const {
    std::ranges::stable_sort(weights, {}, &Weight::weight);
    double total = 0;
    for (const Weight& weight : weights)
        total += weight.weight;
    for (double dropped = 0; (dropped += weights.front().weight) < _grid.options.tuning.margin * total &&
                             weights.front().weight < weights.back().weight / 2;)
        weights.erase(weights.begin());
    Strategy strategy{weights.back().device, {}, _unsplit};
    std::ranges::sort(weights, {}, &Weight::device);
    strategy.parts = partitionBy(weights, _job.work().units, false);
    const auto home = std::ranges::find_first_of(_homes, strategy.parts, {}, {}, &Part::device);
    strategy.home = home != _homes.end() ? *home : strategy.home;
    if (strategy.parts.size() == 1)
        return {strategy.parts.front().device, strategy.parts};
    return strategy;
}

/// Shares by the speed of the kernel, or of all the commands, and then moves work from the devices that transfers and
/// other kernels keep busy for longest.
const PricedStrategy& StrategySearch::balance(const Devices& devices) {
    constexpr int corrections = 2;
    std::vector<Weight> weights;
    std::vector<Weight> overall;
    for (const DeviceId device : devices) {
        weights.push_back({device, 1 / times().cautiouslyOn(device)});
        if (const auto alone = _secondsAlone.find(device); alone != _secondsAlone.end())
            overall.push_back({device, 1 / alone->second});
    }
    const PricedStrategy* best = &price(strategyFor(weights));
    const bool movesMuch =
        _secondsAlone.at(_homes.front()) > 2 * best->kernels * static_cast<double>(best->strategy.parts.size());
    if (overall.size() == weights.size() && movesMuch) {
        const PricedStrategy& other = price(strategyFor(overall));
        best = !best->splits() || _cost(other) < _cost(*best) ? &other : best;
    }
    for (int i = 0; i < corrections && best->splits(); ++i) {
        weights.clear();
        double least = std::numeric_limits<double>::infinity();
        double most = 0;
        for (const auto& [device, span] : best->strategy.parts) {
            least = std::min(least, best->loads[device.value]);
            most = std::max(most, best->loads[device.value]);
            weights.push_back({device, static_cast<double>(span.size()) / best->loads[device.value]});
        }
        if (least == 0 || most < least * (1 + _grid.options.tuning.margin))
            break;
        const PricedStrategy& corrected = price(strategyFor(weights));
        if (_cost(corrected) >= _cost(*best))
            break;
        best = &corrected;
    }
    return *best;
}

/// Tries the first few devices, in the order in which they help the best single one, and those on its machine.
const PricedStrategy* StrategySearch::bestSplit(Devices devices) {
    const PricedStrategy* best = nullptr;
    const auto consider = [&](const Devices& some) {
        const PricedStrategy& priced = balance(some);
        best = priced.splits() && (best == nullptr || _cost(priced) < _cost(*best)) ? &priced : best;
        return _cost(priced);
    };
    const auto home = std::ranges::find_first_of(_homes, devices);
    const DeviceId first = home != _homes.end() ? *home : devices.front();
    std::map<DeviceId, double> ranks;
    for (const DeviceId device : devices) {
        if (device != first)
            ranks[device] = devices.size() <= mostSingles ? consider({first, device}) : times().on(device);
    }
    std::ranges::stable_sort(devices, {}, [&](DeviceId device) { return ranks[device]; });
    for (std::size_t count = 3; count < devices.size(); count += count < mostSingles ? 1 : count)
        consider({devices.begin(), devices.begin() + static_cast<std::ptrdiff_t>(count)});
    consider(devices);
    std::erase_if(devices, [this](DeviceId device) { return !_grid.costs.isNear(device); });
    if (devices.size() > 1)
        consider(devices);
    return best;
}

void StrategySearch::keepWithinMemory(const Devices& devices) {
    std::vector<Weight> weights;
    std::vector<std::uint64_t> limits;
    for (const DeviceId device : devices) {
        const std::uint64_t fit = _job.find(device)->fitUnits;
        weights.push_back({device, 1 / times().on(device)});
        limits.push_back(fit == _job.work().units ? fit : fit - (fit / 16)); // leaves room for halos
    }
    if (std::ranges::min(limits) == _job.work().units)
        return;
    if (Partition parts = partitionWithin(weights, limits, _job.work().units); !parts.empty())
        price({largestOf(parts).device, parts});
}

/// Finds the other kernels that are better left at home, and returns whether there are any.
bool StrategySearch::tryUnsplit(const PricedStrategy* best) {
    std::set<std::size_t> tried{_next.past->kernel()};
    for (const SequenceCost::Command& command : _loop) {
        if (command.past->work.units <= 1 || !tried.insert(command.past->kernel()).second)
            continue;
        Strategy strategy = best->strategy;
        strategy.unsplit.insert(command.past->kernel());
        if (const PricedStrategy& priced = price(strategy); _cost(priced) < _cost(*best))
            best = &priced;
    }
    _unsplit = best->strategy.unsplit;
    return !_unsplit.empty();
}

Prospects StrategySearch::prospects(const PricedStrategy& present) {
    const double factor = 1 + _grid.options.tuning.promise;
    Prospects prospects{_job.work().key};
    Devices untimed;
    for (const Candidate& candidate : _job.suitable()) {
        if (isTimed(candidate.device) || _job.work().units == 1)
            continue;
        untimed.push_back(candidate.device);
        if (!present.splits() && _grid.costs.isFarTwin(candidate.device, present.strategy.home))
            _trusted.insert(candidate.device);
    }
    std::ranges::stable_sort(untimed, {}, [this](DeviceId device) { return times().on(device); });
    untimed.resize(std::min(untimed.size(), mostSingles));
    double costToBeat = _cost(present) / factor;
    for (const DeviceId device : untimed) {
        if (const double cost = _cost(priceAlone(device)); cost < costToBeat)
            std::tie(prospects.promising, costToBeat) = std::pair(device, cost);
    }
    const auto shortensRound = [&](const PricedStrategy& priced) { return factor * priced.later < present.later; };
    if (!_trusted.empty() && std::ranges::none_of(search(), shortensRound))
        prospects.needless = _trusted;
    return prospects;
}

const std::deque<PricedStrategy>& StrategySearch::search() {
    const Work& work = _job.work();
    _homes.clear();
    _unsplit.clear();
    for (const Candidate& candidate : _job.suitable()) { // a job that can split has probes, and so need not guess
        if (work.units == 1 || isTimed(candidate.device))
            _homes.push_back(candidate.device);
    }
    std::ranges::stable_sort(_homes, {},
                             [this](DeviceId device) { return times().alone(device) + _grid.costs.roundTrip(device); });
    _homes.resize(std::min(_homes.size(), mostSingles));
    std::map<DeviceId, double> costs;
    for (const DeviceId device : _homes) {
        const PricedStrategy& alone = price({device, {{device, work.all()}}});
        costs[device] = _cost(alone);
        // The loop's jobs cost nothing if the only devices that ran them have left.
        _secondsAlone[device] = _loop.empty() || alone.later == 0 ? alone.seconds(1) : alone.later;
    }
    const std::optional<DeviceId> home = _grid.policies.loop.homeFor(work);
    std::ranges::stable_sort(_homes, {}, [&](DeviceId device) {
        return std::pair(home && _grid.costs.isFarTwin(device, *home), costs[device]);
    });

    if (work.units == 1 || _homes.empty() || _secondsAlone.at(_homes.front()) < _grid.options.tuning.shortestSplit)
        return _priced;
    const Devices devices = helpers();
    if (devices.size() < 2)
        return _priced;
    keepWithinMemory(devices);
    if (const PricedStrategy* best = bestSplit(devices); best != nullptr && tryUnsplit(best))
        bestSplit(devices);
    return _priced;
}

} // namespace jcl::plan
