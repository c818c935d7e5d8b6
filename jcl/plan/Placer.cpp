#include <jcl/plan/Placer.h>

namespace jcl::plan {
namespace {

constexpr double briefSeconds = 0.001; // a job that is shorter would lose more by waiting in the client than it gains
constexpr double patience = 32;        // times its own length, after which no later job goes before it

/// How long before a device runs dry it needs its next job.
double leadOn(const World& world, DeviceId device) {
    return 0.004 + (2 * world.costs.roundTrip(device));
}

} // namespace

bool Placer::placeSome(World& world, std::vector<Placer*> waiting) {
    Forecaster::Promises promises(world.members.size());
    for (Placer* placer : waiting) {
        if (placer->_since)
            continue;
        placer->_since = world.now;
        if (waiting.size() > 1)
            placer->_due =
                world.now +
                (patience *
                 std::ranges::min(placer->_forecaster.prospects(promises, 0), {}, &Prospect::running).running);
    }
    std::ranges::stable_sort(waiting, {}, [](const Placer* placer) { return placer->_due; });
    const std::vector<DeviceId> present = world.members.present();
    const auto hungry = [&](DeviceId device) {
        return world.schedule.backlog(device).wait(world.now) + promises[device.value].seconds <= leadOn(world, device);
    };
    bool any = false;
    for (Placer* placer : waiting) {
        if (world.now >= placer->_reviewAt || std::ranges::any_of(present, hungry)) {
            any = placer->consider(promises, true) || any;
        } else {
            promises[placer->_promise.first.value].seconds += placer->_promise.second;
            world.output.wakeBy(placer->_reviewAt);
        }
    }
    return any;
}

void Placer::placeNow() {
    const Work& work = _roster.work();
    if (_roster.suitable().size() + _roster.building().size() == 1) { // a stream of tiny jobs has no time for more
        const DeviceId device = _roster.suitable().front().device;
        const Speed speed = _world.costs.speed(work.key, device);
        _expectedSeconds = speed.secondsPerItem() * work.itemsPerUnit();
        if (speed.known() && _expectedSeconds < briefSeconds / 10) {
            _task.outcome.placement = {work.call, device};
            return;
        }
    }
    Forecaster::Promises promises(_world.members.size());
    _since = _since.value_or(_world.now);
    consider(promises, false);
}

void Placer::placeBy(Balancing::Kind policy) {
    const bool rotates = policy == Balancing::Kind::RoundRobin;
    const auto rank = [&](const Candidate& candidate) {
        const std::uint64_t queued =
            _world.schedule.backlog(candidate.device).launches() + candidate.member->load.launches;
        return std::pair(rotates ? 0 : queued, candidate.device.value - _world.lastInRotation.value - 1); // which wraps
    };
    _task.outcome.placement = {_roster.work().call, std::ranges::min_element(_roster.suitable(), {}, rank)->device,
                               rotates ? Placement::Reason::Rotation : Placement::Reason::ShortestQueue};
}

bool Placer::consider(Forecaster::Promises& promises, bool mayWait) {
    const double waited = _world.now - _since.value_or(0);
    const std::vector<Prospect> prospects = _forecaster.prospects(promises, waited);
    const Choice choice = choose(prospects);
    const Prospect& chosen = *choice.first;
    _due = _since.value_or(0) + (patience * std::ranges::min(prospects, {}, &Prospect::running).running);

    const double slack = slackOf(chosen);
    const bool unsure = chosen.building || (mayWait && chosen.blind);
    const bool waits = unsure || (mayWait && slack > 0 && !_world.members.replicated()); // there the program would too
    // Until its input is there, others can have the device.
    _promise = {chosen.device, waits && chosen.ready > chosen.queued ? 0 : chosen.running};
    Forecaster::Promise& promise = promises[chosen.device.value];
    promise.seconds += _promise.second;
    if (waits) {
        _reviewAt = _world.now + std::max(unsure ? waited / 4 : slack, briefSeconds);
        _world.output.wakeBy(_reviewAt);
        return false;
    }
    promise.unknown = promise.unknown || chosen.unknown;
    settle(prospects, choice);
    return true;
}

/// For how long the choice can be put off at no cost.
double Placer::slackOf(const Prospect& chosen) const {
    constexpr double longestChain = 1; // a chain is sent ahead, so that what the application put behind it is seen
    if (chosen.running < briefSeconds || (chosen.follows && chosen.queued < longestChain))
        return 0;
    const double slack = std::max(chosen.queued - chosen.fetching, chosen.ready) - leadOn(_world, chosen.device);
    return std::min(slack, _due - _world.now);
}

BufferRecord* Placer::largestBuffer() {
    const auto largest =
        std::ranges::max_element(_task.claims, {}, [](const Claim& claim) { return claim.bytes.size(); });
    return largest == _task.claims.end() ? nullptr : &_world.windows.buffer(largest->buffer);
}

Placer::Choice Placer::choose(const std::vector<Prospect>& prospects) {
    using Reason = Placement::Reason;
    constexpr double leastNeglect = 1;
    constexpr double exploring = 0.02; // the part of a kernel's time that may go into it
    if (prospects.size() == 1)
        return {prospects.data(), Reason::Alone};

    // A move that no single job would pay for is made once staying has cost as much.
    const BufferRecord* data = largestBuffer();
    const auto discounted = [regret = data != nullptr ? data->regret : 0](const Prospect& prospect) {
        return prospect.cost() - std::min(regret, prospect.moving);
    };
    const Prospect& cheapest = *std::ranges::min_element(prospects, {}, &Prospect::cost);
    const Prospect& best = *std::ranges::min_element(prospects, {}, discounted);
    if (discounted(best) < discounted(cheapest))
        return {&best, Reason::Resettling};

    const auto others = static_cast<double>(prospects.size() - 1);
    for (const Prospect& other : prospects) {
        const History::Track* track = _world.costs.history.find(_roster.work(), other.device);
        const double loss = other.cost() + other.fetching - cheapest.cost(); // the data may have to come back
        if (&other != &cheapest && !other.building && !other.blind && track != nullptr &&
            track->neglect >= std::max(leastNeglect, others * loss / exploring))
            return {&other, Reason::Exploring};
    }
    const bool yields = std::ranges::min(prospects, {}, &Prospect::total).total() < cheapest.total();
    return {&cheapest, yields ? Reason::Yielding : Reason::Soonest};
}

void Placer::settle(const std::vector<Prospect>& prospects, Choice choice) {
    const auto [chosen, reason] = choice;
    _task.outcome.placement = {_roster.work().call, chosen->device, reason, {prospects.begin(), prospects.end()}};
    _expectedSeconds = chosen->unknown ? 0 : chosen->running;
    if (reason == Placement::Reason::Alone)
        return;
    for (const Prospect& prospect : prospects) {
        History::Track& track = _world.costs.history.edit(_roster.work(), prospect.device);
        track.neglect = &prospect == chosen ? 0 : track.neglect + _expectedSeconds;
        track.stale = track.stale || (&prospect == chosen && reason == Placement::Reason::Exploring);
    }
    noteRegret(prospects, *chosen);
}

void Placer::noteRegret(const std::vector<Prospect>& prospects, const Prospect& chosen) {
    BufferRecord* data = largestBuffer();
    if (data == nullptr)
        return;
    const auto settled = [](const Prospect& prospect) { return prospect.cost() - prospect.moving; };
    const double lost = settled(chosen) - settled(std::ranges::min(prospects, {}, settled));
    const Placement::Reason reason = _task.outcome.placement.reason;
    if (reason == Placement::Reason::Resettling || reason == Placement::Reason::Exploring)
        data->regret = 0;
    else
        data->regret = !chosen.guessed && lost > 0.05 * chosen.running ? data->regret + lost : 0.9 * data->regret;
}

} // namespace jcl::plan
