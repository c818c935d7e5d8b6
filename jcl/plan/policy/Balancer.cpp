#include <jcl/plan/policy/Balancer.h>

#include <jcl/plan/geometry/Footprint.h>
#include <jcl/plan/policy/Traffic.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace jcl::plan {
namespace {

/// A gain below this fraction of the time is not worth another device or another partition: predictions err by as much.
constexpr double margin = 0.02;
constexpr double secondsPerPart = 20e-6;   // the client's own work
constexpr double secondsPerMerge = 400e-6; // two launches and a transfer, each waking a thread
constexpr double minor = 10;               // times slower than the fastest device
constexpr double streamingBias = 2;
constexpr double longJobSeconds = 0.01; // a shorter job is never scheduled dynamically

/// Devices of one kind are assumed equally fast, unless their runs clearly differ. Otherwise a share that noise has
/// made too large would stay, since it costs too little for a review to notice.
std::map<DeviceId, double> pooledSpeeds(const GridView& grid, const JobView& job) {
    std::map<std::pair<std::string_view, std::uint64_t>, std::vector<std::pair<double, DeviceId>>> kinds;
    for (const Candidate& candidate : job.suitable()) {
        if (const Speed speed = grid.costs.speed(job.work().key, candidate.device); speed.known())
            kinds[{candidate.member->info.name, candidate.member->info.computeUnits}].emplace_back(
                speed.secondsPerItem(), candidate.device);
    }
    std::map<DeviceId, double> pooled;
    for (auto& [kind, speeds] : kinds) {
        std::ranges::sort(speeds);
        const double usual = speeds[(speeds.size() - 1) / 2].first;
        for (const auto& [seconds, device] : speeds) {
            const auto runs = static_cast<double>(grid.costs.speed(job.work().key, device).runs);
            if (std::max(seconds / usual, usual / seconds) < 1 + std::max(0.6 / std::sqrt(1 + runs), 0.08))
                pooled[device] = usual;
        }
    }
    return pooled;
}

} // namespace

Balancer::Balancer(const GridView& grid, const JobView& job, std::map<DeviceId, double> secondsPerItem)
    : _grid(grid), _job(job), _work(job.work()),
      _secondsPerItem(secondsPerItem.empty() ? pooledSpeeds(grid, job) : std::move(secondsPerItem)) {
    for (const Candidate& candidate : job.suitable()) {
        if (const double seconds = secondsPerUnit(candidate.device); seconds > 0)
            _fastest = std::min(_fastest, seconds);
    }
}

double Balancer::secondsPerUnit(DeviceId device) const {
    const auto given = _secondsPerItem.find(device);
    return _work.itemsPerUnit() *
           (given != _secondsPerItem.end() ? given->second : _grid.costs.speed(_work.key, device).secondsPerItem());
}

/// Raises a very slow device's time by twice its relative error: it gains the job little, but can delay all of it.
double Balancer::cautiousSecondsPerUnit(DeviceId device) const {
    const double seconds = secondsPerUnit(device);
    return seconds * (seconds > minor * _fastest ? 1 + (2 * _grid.costs.speed(_work.key, device).noise) : 1);
}

double Balancer::mergeSeconds(const Partition& partition) const {
    if (!_work.merges() || partition.size() == 1)
        return 0;
    double longest = 0;
    double travelling = 0; // all of it may pass the link of one owner
    for (const auto& [device, span] : partition) {
        const MergeCost cost(_grid, _work, device, span);
        longest = std::max(longest, cost.own);
        travelling += device != partition.front().device ? cost.travelling : 0;
    }
    return longest + travelling;
}

double Balancer::seconds(const Partition& partition, bool amortized) const {
    const CostModel& costs = _grid.costs;
    double slowest = 0;
    double moving = 0; // this job's share of transfers that serve many jobs, and that all devices wait for
    for (const auto& [device, span] : partition) {
        const Traffic::View resident = amortized ? Traffic::View::Amortized : Traffic::View::Now;
        const Traffic traffic(_grid, _work, device, span, stays({device, span}) ? resident : Traffic::View::Streamed);
        const double computing = static_cast<double>(span.size()) * cautiousSecondsPerUnit(device);
        const std::uint64_t evictions = stays({device, span}) ? 0 : span.size() / _job.find(device)->maxUnits;
        const auto trips = static_cast<double>((traffic.wholeIn + traffic.slicedIn > 0 ? 2 : 1) + (2 * evictions));
        const double outOnce = amortized && traffic.iterated ? traffic.out : 0;
        moving = std::max(moving, costs.transferSeconds(device, traffic.moving + outOnce));
        slowest = std::max(slowest,
                           (trips * costs.roundTrip(device)) +
                               costs.transferSeconds(device, traffic.wholeIn + traffic.out - outOnce) +
                               std::max(computing, costs.transferSeconds(device, traffic.slicedIn - traffic.moving)));
    }
    if (_work.call->reduces()) { // each level of the tree waits for the one before
        const double hop = secondsPerMerge + costs.roundTrip(partition.back().device);
        slowest += hop * static_cast<double>(std::bit_width(partition.size() - 1));
    }
    return slowest + moving + mergeSeconds(partition) + (secondsPerPart * static_cast<double>(partition.size() - 1));
}

Partition Balancer::share(std::span<const Candidate> known, bool withTransfers) const {
    const CostModel& costs = _grid.costs;
    const auto units = static_cast<double>(_work.units);
    std::vector<Pace> paces;
    for (const Candidate& candidate : known) {
        const DeviceId device = candidate.device;
        Pace pace{device, costs.roundTrip(device), cautiousSecondsPerUnit(device)};
        const Traffic traffic(_grid, _work, device, _work.all(), Traffic::View::Amortized);
        pace.start += costs.transferSeconds(device, traffic.wholeIn);
        if (withTransfers)
            pace.secondsPerUnit =
                std::max(pace.secondsPerUnit, costs.transferSeconds(device, traffic.slicedIn) / units) +
                (costs.transferSeconds(device, traffic.out) / units);
        paces.push_back(pace);
    }
    const double finish = finishTogether(paces, units);
    std::vector<Weight> weights;
    std::vector<Weight*> smallestFirst;
    weights.reserve(paces.size());
    smallestFirst.reserve(paces.size());
    for (const Pace& pace : paces)
        smallestFirst.push_back(&weights.emplace_back(Weight{pace.device, pace.unitsBy(finish)}));
    std::ranges::stable_sort(smallestFirst, {}, &Weight::weight);
    smallestFirst.pop_back();
    double dropped = 0;
    for (Weight* weight : smallestFirst) {
        dropped += weight->weight;
        if (dropped < margin * units || weight->weight < 0.5)
            weight->weight = 0;
    }
    return partitionBy(weights, _work.units, false);
}

Partition Balancer::withinMemory(std::span<const Candidate> known) const {
    std::vector<Weight> weights;
    std::vector<std::uint64_t> limits;
    for (const Candidate& candidate : known) {
        weights.push_back({candidate.device, 1 / secondsPerUnit(candidate.device)});
        limits.push_back(candidate.fitUnits - (candidate.fitUnits / 16)); // leaves room for halos
    }
    return partitionWithin(weights, limits, _work.units);
}

std::vector<Candidate> Balancer::withoutCopyingCpus(std::span<const Candidate> known) const {
    std::vector<UnitCost> costs;
    for (const Candidate& candidate : known) {
        const Traffic traffic(_grid, _work, candidate.device, _work.all(), Traffic::View::Amortized);
        const double bytes = (traffic.slicedIn + traffic.out) / static_cast<double>(_work.units);
        costs.push_back({&candidate.member->info, secondsPerUnit(candidate.device),
                         _grid.costs.transferSeconds(candidate.device, bytes)});
    }
    std::vector<Candidate> helpful;
    for (std::size_t i = 0; i < known.size(); ++i) {
        if (std::ranges::none_of(costs, [&](const UnitCost& other) { return costs[i].yieldsCoresTo(other); }))
            helpful.push_back(known[i]);
    }
    return helpful;
}

Partition Balancer::choose(std::span<const Candidate> known, const Partition& last, bool independent) const {
    Partition best;
    double bestSeconds = std::numeric_limits<double>::infinity();
    const auto isShort = [&](const Candidate& candidate) { return candidate.fitUnits < _work.units; };
    const Partition fitting = std::ranges::any_of(known, isShort) ? withinMemory(known) : Partition();
    const auto consider = [&](Partition partition, double bias) {
        if (partition.empty())
            return;
        // Streaming costs more than its bytes show, and keeps costing.
        if (!fitting.empty() && !std::ranges::all_of(partition, [this](const Part& part) { return stays(part); }))
            bias *= streamingBias;
        double queued = 0;
        for (const Part& part : partition)
            queued = std::max(queued, independent ? _grid.schedule.backlog(part.device).seconds() : 0);
        const double time = (seconds(partition, true) * bias) + queued;
        if (time < bestSeconds) {
            bestSeconds = time;
            best = std::move(partition);
        }
    };
    for (const Candidate& candidate : known) {
        const Partition alone{{candidate.device, _work.all()}};
        consider(alone, 1 - (alone == last ? 2 * margin : margin));
    }
    if (known.size() == 1)
        return best;

    const std::vector<Candidate> helpful = withoutCopyingCpus(known);
    known = helpful;
    const auto usable = [&](const Part& part) {
        return std::ranges::count(known, part.device, &Candidate::device) != 0;
    };
    if (last.size() > 1 && std::ranges::all_of(last, usable))
        consider(last, 1 - margin);
    consider(share(known, false), 1);
    consider(share(known, true), 1);
    consider(fitting, 1);
    return best;
}

bool Balancer::worthScheduling(const Partition& partition) const {
    const double time = seconds(partition, false);
    if (time < longJobSeconds || _work.units < 16 * partition.size())
        return false;
    return std::ranges::all_of(partition, [&](const Part& part) {
        // Input that no job has changed may be copied: it then lies on both devices for the next time.
        std::uint64_t changed = 0;
        for (const CallArgument& argument : _work.call->arguments) {
            if (isSliced(argument))
                changed +=
                    _grid.windows.missingBytes(argument.access.buffer, Location::client(),
                                               neededBytes(argument.access, _work.range, _work.stepsOf(part.span)));
        }
        const CostModel& costs = _grid.costs;
        return costs.transferSeconds(part.device, 2 * static_cast<double>(changed)) +
                   (2 * costs.roundTrip(part.device)) <
               0.05 * time;
    });
}

} // namespace jcl::plan
