#include <jcl/plan/policy/Placer.h>

#include <jcl/plan/policy/StrategySearch.h>

namespace jcl::plan {
namespace {

/// How long before a device runs dry it needs its next job.
double leadOn(const GridView& grid, DeviceId device) {
    return grid.options.tuning.leadSeconds + (2 * grid.costs.roundTrip(device));
}

} // namespace

bool Placer::placeSome(const GridView& grid, std::vector<Placer*> waiting) {
    Reservations reservations(grid.members.size());
    for (Placer* placer : waiting) {
        if (placer->_since)
            continue;
        placer->_since = grid.clock.now;
        if (const Work& work = placer->_job.work(); waiting.size() > 1)
            placer->_due =
                grid.clock.now + (grid.options.tuning.patience * RunTimes(grid, work, pointOf(work)).least());
    }
    std::ranges::stable_sort(waiting, {}, [](const Placer* placer) { return placer->_due; });
    const std::vector<DeviceId> present = grid.members.present();
    const auto needsWork = [&](DeviceId device) {
        return grid.schedule.backlog(device).wait(grid.clock.now) + reservations[device.value].seconds <=
               leadOn(grid, device);
    };
    bool any = false;
    for (Placer* placer : waiting) {
        if (grid.clock.now >= placer->_reviewAt || std::ranges::any_of(present, needsWork)) {
            any = placer->consider(reservations, true) || any;
        } else {
            reservations[placer->_reservation.first.value].seconds += placer->_reservation.second;
        }
    }
    return any;
}

/// The device that a job needs no estimates for, should it be tiny.
std::optional<DeviceId> Placer::obviousDevice() const {
    const std::optional<DeviceId> home = _state.loop.homeFor(_job.work());
    if (home && !_state.loop.onlyDevice())
        return std::nullopt;
    if (const Backlog* backlog = home ? &_grid.schedule.backlog(*home) : nullptr;
        backlog != nullptr && !backlog->hasUnknown() && backlog->seconds() <= _grid.options.tuning.briefSeconds)
        return home;
    const std::optional<DeviceId> followed = Forecaster(_grid, _job).followed();
    return !home || home == followed ? followed : std::nullopt;
}

bool Placer::placeIfTiny() {
    const Work& work = _job.work();
    const bool isAlone = _job.suitable().size() + _job.building().size() == 1;
    const std::optional<DeviceId> device = isAlone ? _job.suitable().front().device : obviousDevice();
    if (!device || _job.find(*device) == nullptr || (!isAlone && _grid.members[*device].load.busy > 0))
        return false;
    const double seconds =
        _grid.costs.speed(work.key, *device).secondsPerItem() * static_cast<double>(work.range.items());
    if (seconds == 0 || seconds >= _grid.options.tuning.briefSeconds / 10)
        return false;
    _expectedSeconds = seconds;
    placement = {work.call, *device, isAlone ? Placement::Reason::Alone : Placement::Reason::Soonest};
    return true;
}

void Placer::placeNow() {
    if (placeIfTiny())
        return;
    Reservations reservations(_grid.members.size());
    _since = _since.value_or(_grid.clock.now);
    consider(reservations, false);
}

void Placer::placeBy(Balancing::Kind policy) {
    const bool rotates = policy == Balancing::Kind::RoundRobin;
    const auto rank = [&](const Candidate& candidate) {
        const std::uint64_t queued =
            _grid.schedule.backlog(candidate.device).launches() + candidate.member->load.launches;
        return std::pair(rotates ? 0 : queued, candidate.device.value - _state.nextInRotation.value); // which wraps
    };
    placement = {_job.work().call, std::ranges::min_element(_job.suitable(), {}, rank)->device,
                 rotates ? Placement::Reason::Rotation : Placement::Reason::ShortestQueue};
}

/// For each device that is suitable or still building. `waited` is how long the job has waited so far.
std::vector<Placer::Estimate> Placer::estimateAll(const Reservations& reservations, double waited) const {
    const Forecaster forecaster(_grid, _job);
    StrategySearch search(_grid, _job, {}, {});
    std::vector<Estimate> all;
    const auto add = [&](DeviceId device, bool building) {
        // A placed job cannot move, so with no history it waits for the build on the preferred type of device.
        const auto before = [&](const Candidate& other) {
            return _grid.members[device].info.type < other.member->info.type;
        };
        const bool isGuessed = search.times().isGuessed(device);
        const bool isLate = building && !(isGuessed && std::ranges::all_of(_job.suitable(), before));
        const double reserved =
            reservations[device.value].seconds + (isLate ? std::max(waited, _grid.options.tuning.buildToCome) : 0);
        all.push_back({forecaster.estimate(search.priceAlone(device), reserved), building,
                       _grid.schedule.backlog(device).hasUnknown() || reservations[device.value].unknown});
        all.back().guessed = isGuessed;
    };
    for (const Candidate& candidate : _job.suitable())
        add(candidate.device, false);
    for (const DeviceId device : _job.building())
        add(device, true);
    return all;
}

/// Whether its time may be far off. A job that is wrongly taken to be brief would hold up the reports of its batch.
bool Placer::isUnknown(const Estimate& estimate) const {
    return estimate.guessed || (estimate.running < _grid.options.tuning.briefSeconds &&
                                !_history.find(_job.work(), estimate.device)->runs.familiar(pointOf(_job.work())));
}

bool Placer::consider(Reservations& reservations, bool mayWait) {
    const double waited = _grid.clock.now - _since.value_or(0);
    const std::vector<Estimate> estimates = estimateAll(reservations, waited);
    const Choice choice = choose(estimates);
    const Estimate& chosen = *choice.estimate;
    _due = _since.value_or(0) +
           (_grid.options.tuning.patience * std::ranges::min(estimates, {}, &Estimate::running).running);

    const double slack = slackOf(chosen);
    const bool unsure = chosen.building || (mayWait && chosen.blind);
    const bool waits = unsure || (mayWait && slack > 0);
    // Until the job's input is ready, other jobs can have the device.
    _reservation = {chosen.device, waits && chosen.ready > chosen.queued ? 0 : chosen.running};
    Reservation& reservation = reservations[chosen.device.value];
    reservation.seconds += _reservation.second;
    if (waits) {
        _reviewAt = _grid.clock.now + std::max(unsure ? waited / 4 : slack, _grid.options.tuning.briefSeconds);

        return false;
    }
    settle(estimates, choice);
    reservation.unknown = reservation.unknown || _expectedSeconds == 0;
    return true;
}

/// For how long the choice can be put off at no cost.
double Placer::slackOf(const Estimate& chosen) const {
    const Tuning& tuning = _grid.options.tuning;
    if (chosen.running < tuning.briefSeconds || (chosen.follows && chosen.queued < tuning.longestChain))
        return 0;
    const double slack = std::max(chosen.queued - chosen.fetching, chosen.ready) - leadOn(_grid, chosen.device);
    return std::min({slack, _due - _grid.clock.now, _grid.options.longestDeferral});
}

Placer::Choice Placer::choose(const std::vector<Estimate>& estimates) {
    using Reason = Placement::Reason;
    const Tuning& tuning = _grid.options.tuning;
    if (estimates.size() == 1)
        return {estimates.data(), Reason::Alone};

    // The loop's strategy has priced the move to its home for all its jobs. A job that leaves wakes another device, and
    // the next job must fetch its results.
    const std::optional<DeviceId> home = _state.loop.homeFor(_job.work());
    const auto inLoop = [&](const Estimate& estimate) {
        const double prepaid = _state.loop.isMoving() ? estimate.moving : 0;
        return estimate.cost() + (estimate.device == home ? -prepaid : tuning.secondsPerStage);
    };
    const Estimate& cheapest = *std::ranges::min_element(estimates, {}, inLoop);
    if (cheapest.device == home && cheapest.cost() > std::ranges::min(estimates, {}, &Estimate::cost).cost())
        return {&cheapest, Reason::Migrating};

    const auto others = static_cast<double>(estimates.size() - 1);
    for (const Estimate& other : estimates) {
        const History::Track* track = _grid.costs.history.find(_job.work(), other.device);
        const double loss = other.cost() + other.fetching - cheapest.cost(); // the data may have to come back
        if (&other != &cheapest && !other.building && !other.blind && track != nullptr &&
            track->secondsElsewhere >= std::max(tuning.leastElsewhere, others * loss / tuning.exploring) &&
            loss <= _state.loop.account.credit(tuning, _grid.clock.busy))
            return {&other, Reason::Exploring, std::max(loss, 0.0)};
    }
    const bool yields = std::ranges::min(estimates, {}, &Estimate::total).total() < cheapest.total();
    return {&cheapest, yields ? Reason::Yielding : Reason::Soonest};
}

void Placer::settle(const std::vector<Estimate>& estimates, Choice choice) {
    const auto [chosen, reason, stake] = choice;
    _state.loop.account.add(-stake);
    placement = {_job.work().call, chosen->device, reason, {estimates.begin(), estimates.end()}};
    _expectedSeconds = isUnknown(*chosen) ? 0 : chosen->running;
    if (reason == Placement::Reason::Alone)
        return;
    for (const Estimate& estimate : estimates) {
        History::Track& track = _history.edit(_job.work(), estimate.device);
        track.secondsElsewhere = &estimate == chosen ? 0 : track.secondsElsewhere + _expectedSeconds;
        track.stale = track.stale || (&estimate == chosen && reason == Placement::Reason::Exploring);
    }
}

} // namespace jcl::plan
