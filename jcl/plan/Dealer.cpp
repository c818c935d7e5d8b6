#include <jcl/plan/Dealer.h>

#include <algorithm>
#include <limits>
#include <utility>

namespace jcl::plan {
namespace {

constexpr std::size_t mostInFlight = 3;
constexpr double shortestSeconds = 0.001; // below this a chunk's overhead shows
constexpr double longestSeconds = 0.25;   // so that progress is seen and a cancel is prompt
constexpr double cautiousSeconds = 0.02;  // while a device that is still unknown may be far faster
constexpr double growth = 4;
constexpr double negligibleShare = 0.02; // less than a wrong guess at its speed may cost

} // namespace

UnitCost Dealer::Hand::cost() const {
    return {&candidate.member->info, speed.known() ? speed.secondsPerItem() : priorSecondsPerUnit,
            transfer.secondsPerUnit};
}

double Dealer::Hand::secondsPerUnit() const {
    const double computing = cost().computing;
    return computing > 0 ? std::max(computing, transfer.secondsPerUnit) : 0;
}

double Dealer::Hand::secondsFor(std::uint64_t units) const {
    return static_cast<double>(std::max(units, candidate.wave)) * secondsPerUnit();
}

/// Two transfers share a link and may end together, so a link that sets the pace needs a third to stay full.
std::size_t Dealer::Hand::depth() const {
    return cost().computing > 0 && transfer.secondsPerUnit > cost().computing ? mostInFlight : 2;
}

Pace Dealer::Hand::pace(double now) const {
    double start = running.empty() ? transfer.roundTrip + transfer.fixedSeconds : 0;
    for (const Chunk& chunk : running) {
        const double elapsed = &chunk == &running.front() ? now - since : 0;
        start += std::max(secondsFor(chunk.span.size()) - elapsed, elapsed / 8); // an overdue one will take a while yet
    }
    return {candidate.device, start, secondsPerUnit()};
}

Dealer::Dealer(std::uint64_t units, Sizes fixed, bool mayRunTwice, const Partition& homes)
    : _units(units), _fixed(fixed), _mayRunTwice(mayRunTwice && fixed.other == 0), _queue(homes.begin(), homes.end()),
      _queued(units) {
    if (homes.empty())
        _queue.push_back({hostDevice, {0, units}});
}

Dealer::Hand* Dealer::find(DeviceId device) {
    const auto found = std::ranges::find(_hands, device, [](const Hand& hand) { return hand.candidate.device; });
    return found == _hands.end() ? nullptr : &*found;
}

void Dealer::join(const Candidate& candidate, double secondsPerUnit, Transfer transfer) {
    _hands.push_back(
        {.candidate = candidate,
         .transfer = transfer,
         .priorSecondsPerUnit = secondsPerUnit,
         .trusted = candidate.member->info.type == DeviceType::Gpu && transfer.fixedSeconds < cautiousSeconds});
}

void Dealer::leave(DeviceId device) {
    Hand* hand = find(device);
    if (hand == nullptr)
        return;
    for (const Chunk& chunk : hand->running) {
        if (chunk.tentative) {
            _queue.push_front({hostDevice, chunk.span});
            _queued += chunk.span.size();
        }
    }
    _hands.erase(_hands.begin() + (hand - _hands.data()));
}

bool Dealer::inTheWay(const Hand& hand) const {
    double rate = 0;
    double slowerRate = 0;
    bool crowds = false;
    for (const Hand& other : _hands) {
        const double otherRate = other.secondsPerUnit() > 0 ? 1 / other.secondsPerUnit() : 0;
        rate += otherRate;
        slowerRate += other.secondsPerUnit() >= hand.secondsPerUnit() ? otherRate : 0;
        crowds = crowds || hand.cost().crowdsOut(other.cost());
    }
    // A first short chunk shows mostly the cost of a launch.
    return (crowds && hand.unitsDone > 16 * hand.candidate.wave) ||
           (hand.speed.lastSeconds > cautiousSeconds && slowerRate < negligibleShare * rate);
}

bool Dealer::mayBeOutrun(const Hand& hand, double now) const {
    return std::ranges::any_of(_hands, [&](const Hand& other) {
        return other.secondsPerUnit() == 0 &&
               (other.running.empty() ||
                now - other.since < hand.secondsPerUnit() * static_cast<double>(other.running.front().span.size()));
    });
}

std::uint64_t Dealer::sizeFor(const Hand& hand, double now, bool cautious) const {
    const std::uint64_t wave = hand.candidate.wave;
    if (_fixed.other != 0)
        return hand.candidate.member->info.type == DeviceType::Gpu ? _fixed.gpu : _fixed.other;
    if (hand.secondsPerUnit() == 0)
        return hand.running.empty() || hand.trusted ? std::min(wave, divideUp(_units, _hands.size())) : 0;

    if (inTheWay(hand))
        return 0;

    const Pace mine = hand.pace(now);
    std::vector<Pace> paces;
    double othersSoonest = std::numeric_limits<double>::infinity();
    double rate = 1 / mine.secondsPerUnit;
    for (const Hand& other : _hands) {
        if (&other == &hand || other.secondsPerUnit() == 0 || inTheWay(other))
            continue;
        paces.push_back(other.pace(now));
        othersSoonest = std::min(othersSoonest, paces.back().start + other.secondsFor(1));
        rate += 1 / other.secondsPerUnit();
    }
    const auto queued = static_cast<double>(_queued);
    const double withoutMe = std::max(finishTogether(paces, queued), othersSoonest);
    if (mine.start + hand.secondsFor(1) > withoutMe)
        return 0;
    paces.push_back(mine);
    const double fair = mine.unitsBy(finishTogether(paces, queued));

    // A quarter of what is left for it, and a small part of its whole share: the work may be uneven.
    const double least = std::max(shortestSeconds, 8 * hand.transfer.roundTrip) / mine.secondsPerUnit;
    const double share = static_cast<double>(_units) / (mine.secondsPerUnit * rate);
    double size = std::max(std::min(fair / 4, share / 16), std::min(least, fair));
    size = std::min(size, (cautious ? cautiousSeconds : longestSeconds) / mine.secondsPerUnit);
    if (const double allowed = hand.candidate.member->longestChunk(); allowed > 0)
        size = std::min(size, allowed / mine.secondsPerUnit);
    size = std::min(size, hand.speed.known() ? growth * static_cast<double>(hand.speed.lastItems) : least);
    return std::max<std::uint64_t>(static_cast<std::uint64_t>(size) / wave, 1) * wave;
}

Interval Dealer::take(Hand& hand, std::uint64_t most) {
    const DeviceId device = hand.candidate.device;
    auto part =
        std::ranges::find_if(_queue, [&](const Part& one) { return one.device == device || one.device == hostDevice; });
    const bool foreign = part == _queue.end();
    if (foreign) {
        part = std::ranges::max_element(_queue, {}, [&](const Part& one) {
            const Hand* owner = find(one.device);
            const double loyalty = one.device == hand.source ? 2 : 1;
            return owner != nullptr ? loyalty * owner->secondsFor(one.span.size())
                                    : std::numeric_limits<double>::infinity();
        });
    }
    if (std::exchange(hand.source, part->device) != part->device && foreign)
        hand.scouting = hand.running.size() + 1;
    if (hand.scouting > 0) // the work may be far harder here
        most = std::min(most, std::max(most / 8, hand.candidate.wave));
    Interval& left = part->span;
    const std::uint64_t size = std::min(most, left.size());
    const Interval taken = foreign ? Interval{left.end - size, left.end} : Interval{left.begin, left.begin + size};
    left = foreign ? Interval{left.begin, taken.begin} : Interval{taken.end, left.end};
    if (left.empty())
        _queue.erase(part);
    _queued -= size;
    return taken;
}

bool Dealer::risky(const Hand& hand, double expectedSeconds, bool cautious) const {
    if (hand.trusted && expectedSeconds == 0)
        return false;
    // A device that has done little was timed on little of the work, which may be far harder elsewhere.
    const auto farAhead = [&](const Hand& other) {
        return other.unitsDone > 16 * (hand.unitsDone + hand.candidate.wave);
    };
    return expectedSeconds == 0 || (cautious && expectedSeconds > 4 * cautiousSeconds) ||
           std::ranges::any_of(_hands, farAhead);
}

std::optional<Dealer::Chunk> Dealer::next(double now, bool othersMayJoin) {
    for (std::size_t busy = 0; busy < mostInFlight && _queued > 0; ++busy) {
        for (Hand& hand : _hands) {
            const bool cautious = othersMayJoin || mayBeOutrun(hand, now);
            const std::uint64_t wanted =
                hand.running.size() == busy && busy < hand.depth() ? sizeFor(hand, now, cautious) : 0;
            // A chunk that is recalled must not stand before one that counts.
            const bool tentative = _mayRunTwice && risky(hand, hand.secondsFor(wanted), cautious);
            if (wanted == 0 || (busy > 0 && (tentative || hand.running.back().tentative)))
                continue;
            const Interval span = take(hand, std::min(wanted, hand.candidate.maxUnits));
            Chunk chunk{hand.candidate.device, span, tentative, hand.secondsFor(span.size())};

            if (hand.running.empty())
                hand.since = now + std::exchange(hand.transfer.fixedSeconds, 0);
            return hand.running.emplace_back(chunk);
        }
    }
    return std::nullopt;
}

void Dealer::finished(DeviceId device, Interval span, double seconds, double now, double transferSecondsPerUnit) {
    Hand* hand = find(device);
    if (hand == nullptr)
        return;
    std::erase_if(hand->running, [&](const Chunk& chunk) { return chunk.span == span; });
    if (hand->scouting == 1)
        hand->speed = {};
    hand->scouting -= hand->scouting > 0 ? 1 : 0;
    hand->speed.add(std::max(span.size(), hand->candidate.wave), seconds, now);
    hand->transfer.secondsPerUnit = transferSecondsPerUnit;
    hand->since = now;
    hand->unitsDone += span.size();
}

std::optional<Dealer::Straggler> Dealer::straggler() const {
    const Hand* idle = nullptr;
    for (const Hand& hand : _hands) {
        if (hand.running.empty() && hand.secondsPerUnit() > 0 &&
            (idle == nullptr || hand.secondsFor(1) < idle->secondsFor(1)))
            idle = &hand;
    }
    if (_queued > 0 || idle == nullptr)
        return std::nullopt;

    // Waiting twice as long as the idle device would need spares a device that is only a little slower.
    std::optional<Straggler> first;
    for (const Hand& hand : _hands) {
        std::uint64_t units = 0;
        for (const Chunk& chunk : hand.running)
            units += chunk.tentative ? chunk.span.size() : 0;
        const double instead = idle->secondsFor(units) + idle->transfer.roundTrip;
        const double expected = hand.secondsFor(units);
        const double from = hand.since + (2 * (expected > 4 * instead ? instead : std::max(instead, expected)));
        if (units > 0 && (!first || from < first->from))
            first = Straggler{hand.candidate.device, from};
    }
    return first;
}

bool Dealer::done() const {
    return _queued == 0 && std::ranges::none_of(_hands, [](const Hand& hand) {
               return std::ranges::any_of(hand.running, &Chunk::tentative);
           });
}

} // namespace jcl::plan
