#include <jcl/plan/policy/ChunkScheduler.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace jcl::plan {
namespace {

constexpr std::size_t mostPendingChunks = 3;

} // namespace

UnitCost ChunkScheduler::DeviceQueue::cost() const {
    return {&candidate.member->info, speed.known() ? speed.secondsPerItem() : priorSecondsPerUnit,
            transfer.secondsPerUnit};
}

double ChunkScheduler::DeviceQueue::secondsPerUnit() const {
    const double computing = cost().computing;
    return computing > 0 ? std::max(computing, transfer.secondsPerUnit) : 0;
}

double ChunkScheduler::DeviceQueue::secondsFor(std::uint64_t units) const {
    return static_cast<double>(std::max(units, candidate.wave)) * secondsPerUnit();
}

/// Two transfers share a link and may end together, so a link that sets the pace needs a third to stay full.
std::size_t ChunkScheduler::DeviceQueue::depth() const {
    return cost().computing > 0 && transfer.secondsPerUnit > cost().computing ? mostPendingChunks : 2;
}

Pace ChunkScheduler::DeviceQueue::pace(double now) const {
    double start = running.empty() ? transfer.roundTrip + transfer.fixedSeconds : 0;
    for (const Chunk& chunk : running) {
        const double elapsed = &chunk == &running.front() ? now - since : 0;
        start += std::max(secondsFor(chunk.span.size()) - elapsed, elapsed / 8); // an overdue one will take a while yet
    }
    return {candidate.device, start, secondsPerUnit()};
}

ChunkScheduler::ChunkScheduler(const Tuning& tuning, std::uint64_t units, Sizes fixed, bool mayRunTwice,
                               const Partition& initialParts)
    : _tuning(tuning), _units(units), _fixed(fixed), _mayRunTwice(mayRunTwice && fixed.other == 0), _queued(units) {
    for (const auto& [device, span] : initialParts)
        _queue.push_back({device, span});
    if (initialParts.empty())
        _queue.push_back({std::nullopt, {0, units}});
}

ChunkScheduler::DeviceQueue* ChunkScheduler::find(DeviceId device) {
    const auto found =
        std::ranges::find(_devices, device, [](const DeviceQueue& queue) { return queue.candidate.device; });
    return found == _devices.end() ? nullptr : &*found;
}

void ChunkScheduler::join(const Candidate& candidate, double secondsPerUnit, Transfer transfer) {
    // Work that has proved harder than the others' earlier speeds promised is probably so for this device too.
    std::optional<double> harder;
    for (const DeviceQueue& other : _devices) {
        if (other.speed.lastSeconds > _tuning.cautiousChunk && other.priorSecondsPerUnit > 0)
            harder = std::min(harder.value_or(HUGE_VAL), other.cost().computing / other.priorSecondsPerUnit);
    }
    _devices.push_back(
        {.candidate = candidate,
         .transfer = transfer,
         .priorSecondsPerUnit = secondsPerUnit * std::max(harder.value_or(1), 1.0),
         .trusted = candidate.member->info.type == DeviceType::Gpu && transfer.fixedSeconds < _tuning.cautiousChunk});
}

void ChunkScheduler::leave(DeviceId device) {
    DeviceQueue* queue = find(device);
    if (queue == nullptr)
        return;
    for (const Chunk& chunk : queue->running) {
        if (chunk.speculative) {
            _queue.push_front({std::nullopt, chunk.span});
            _queued += chunk.span.size();
        }
    }
    _devices.erase(_devices.begin() + (queue - _devices.data()));
}

double ChunkScheduler::secondsLeft() const {
    double rate = 0;
    for (const DeviceQueue& queue : _devices)
        rate += queue.secondsPerUnit() > 0 ? 1 / queue.secondsPerUnit() : 0;
    return rate > 0 ? static_cast<double>(_queued) / rate : 0;
}

double ChunkScheduler::secondsPending(double now) const {
    double seconds = 0;
    for (const DeviceQueue& queue : _devices)
        seconds = std::max(seconds, queue.running.empty() ? 0 : queue.pace(now).start);
    return seconds;
}

bool ChunkScheduler::slowsTheJob(const DeviceQueue& queue) const {
    double rate = 0;
    double slowerRate = 0;
    bool yields = false;
    for (const DeviceQueue& other : _devices) {
        const double otherRate = other.secondsPerUnit() > 0 ? 1 / other.secondsPerUnit() : 0;
        rate += otherRate;
        slowerRate += other.secondsPerUnit() >= queue.secondsPerUnit() ? otherRate : 0;
        yields = yields || queue.cost().yieldsCoresTo(other.cost());
    }
    // A first short chunk shows mostly the cost of a launch.
    return (yields && queue.unitsDone > 16 * queue.candidate.wave) ||
           (queue.speed.lastSeconds > _tuning.cautiousChunk && slowerRate < _tuning.margin * rate);
}

bool ChunkScheduler::mayBeOutrun(const DeviceQueue& queue, double now) const {
    return std::ranges::any_of(_devices, [&](const DeviceQueue& other) {
        return other.secondsPerUnit() == 0 &&
               (other.running.empty() ||
                now - other.since < queue.secondsPerUnit() * static_cast<double>(other.running.front().span.size()));
    });
}

std::uint64_t ChunkScheduler::sizeFor(const DeviceQueue& queue, double now, bool cautious) const {
    const std::uint64_t wave = queue.candidate.wave;
    if (_fixed.other != 0)
        return queue.candidate.member->info.type == DeviceType::Gpu ? _fixed.gpu : _fixed.other;
    if (queue.secondsPerUnit() == 0)
        return queue.running.empty() || queue.trusted ? std::min(wave, divideUp(_units, _devices.size())) : 0;

    if (slowsTheJob(queue))
        return 0;

    const Pace mine = queue.pace(now);
    std::vector<Pace> paces;
    double othersSoonest = std::numeric_limits<double>::infinity();
    double rate = 1 / mine.secondsPerUnit;
    for (const DeviceQueue& other : _devices) {
        if (&other == &queue || other.secondsPerUnit() == 0 || slowsTheJob(other))
            continue;
        paces.push_back(other.pace(now));
        othersSoonest = std::min(othersSoonest, paces.back().start + other.secondsFor(1));
        rate += 1 / other.secondsPerUnit();
    }
    const auto queued = static_cast<double>(_queued);
    const double withoutMe = std::max(finishTogether(paces, queued), othersSoonest);
    if (mine.start + queue.secondsFor(1) > withoutMe)
        return 0;
    paces.push_back(mine);
    const double fair = mine.unitsBy(finishTogether(paces, queued));

    // At most a quarter of the device's remaining share and a 16th of its whole share, since the work may be uneven.
    const double least = std::max(_tuning.shortestChunk, 8 * queue.transfer.roundTrip) / mine.secondsPerUnit;
    const double share = static_cast<double>(_units) / (mine.secondsPerUnit * rate);
    double size = std::max(std::min(fair / 4, share / 16), std::min(least, fair));
    size = std::min(size, (cautious ? _tuning.cautiousChunk : _tuning.longestChunk) / mine.secondsPerUnit);
    if (const double allowed = queue.candidate.member->longestChunk(); allowed > 0)
        size = std::min(size, allowed / mine.secondsPerUnit);
    size =
        std::min(size, queue.speed.known() ? _tuning.chunkGrowth * static_cast<double>(queue.speed.lastItems) : least);
    return std::max<std::uint64_t>(static_cast<std::uint64_t>(size) / wave, 1) * wave;
}

Interval ChunkScheduler::take(DeviceQueue& queue, std::uint64_t most) {
    const DeviceId device = queue.candidate.device;
    auto part =
        std::ranges::find_if(_queue, [&](const Unassigned& one) { return one.device == device || !one.device; });
    const bool foreign = part == _queue.end();
    if (foreign) {
        part = std::ranges::max_element(_queue, {}, [&](const Unassigned& one) {
            const DeviceQueue* owner = find(one.device.value());
            const double loyalty = one.device == queue.source ? 2 : 1;
            return owner != nullptr ? loyalty * owner->secondsFor(one.span.size())
                                    : std::numeric_limits<double>::infinity();
        });
    }
    if (std::exchange(queue.source, part->device) != part->device && foreign)
        queue.samplingChunks = queue.running.size() + 1;
    if (queue.samplingChunks > 0) // the work may be far harder here
        most = std::min(most, std::max(most / 8, queue.candidate.wave));
    Interval& left = part->span;
    const std::uint64_t size = std::min(most, left.size());
    const Interval taken = foreign ? Interval{left.end - size, left.end} : Interval{left.begin, left.begin + size};
    left = foreign ? Interval{left.begin, taken.begin} : Interval{taken.end, left.end};
    if (left.empty())
        _queue.erase(part);
    _queued -= size;
    return taken;
}

bool ChunkScheduler::risky(const DeviceQueue& queue, double expectedSeconds, bool cautious) const {
    if (queue.trusted && expectedSeconds == 0)
        return false;
    // A device that has done little was timed on little of the work, which may be far harder elsewhere.
    const auto farAhead = [&](const DeviceQueue& other) {
        return other.unitsDone > 16 * (queue.unitsDone + queue.candidate.wave);
    };
    return expectedSeconds == 0 || (cautious && expectedSeconds > _tuning.longChunk) ||
           std::ranges::any_of(_devices, farAhead);
}

std::optional<ChunkScheduler::Chunk> ChunkScheduler::next(double now, bool othersMayJoin) {
    for (std::size_t busy = 0; busy < mostPendingChunks && _queued > 0; ++busy) {
        for (DeviceQueue& queue : _devices) {
            const bool cautious = othersMayJoin || mayBeOutrun(queue, now);
            // A chunk that queued behind a long one would gain little, and be lost to a device that is about to join.
            const std::size_t depth = othersMayJoin && queue.secondsFor(1) > _tuning.longChunk ? 1 : queue.depth();
            const std::uint64_t wanted =
                queue.running.size() == busy && busy < depth ? sizeFor(queue, now, cautious) : 0;
            // A speculative chunk runs alone on its device: if orphaned, it would delay the chunks behind it.
            const bool speculative = _mayRunTwice && risky(queue, queue.secondsFor(wanted), cautious);
            if (wanted == 0 || (busy > 0 && (speculative || queue.running.back().speculative)))
                continue;
            const Interval span = take(queue, std::min(wanted, queue.candidate.maxUnits));
            Chunk chunk{queue.candidate.device, span, speculative, queue.secondsFor(span.size())};

            if (queue.running.empty())
                queue.since = now + std::exchange(queue.transfer.fixedSeconds, 0);
            return queue.running.emplace_back(chunk);
        }
    }
    return std::nullopt;
}

void ChunkScheduler::finished(DeviceId device, Interval span, double seconds, double now,
                              double transferSecondsPerUnit) {
    DeviceQueue* queue = find(device);
    if (queue == nullptr)
        return;
    std::erase_if(queue->running, [&](const Chunk& chunk) { return chunk.span == span; });
    if (queue->samplingChunks == 1)
        queue->speed = {};
    queue->samplingChunks -= queue->samplingChunks > 0 ? 1 : 0;
    queue->speed.add(std::max(span.size(), queue->candidate.wave), seconds, now);
    queue->transfer.secondsPerUnit = transferSecondsPerUnit;
    queue->since = now;
    queue->unitsDone += span.size();
}

std::optional<ChunkScheduler::Straggler> ChunkScheduler::straggler() const {
    const DeviceQueue* idle = nullptr;
    for (const DeviceQueue& queue : _devices) {
        if (queue.running.empty() && queue.secondsPerUnit() > 0 &&
            (idle == nullptr || queue.secondsFor(1) < idle->secondsFor(1)))
            idle = &queue;
    }
    if (_queued > 0 || idle == nullptr)
        return std::nullopt;

    // Waiting twice as long as the idle device would need spares a device that is only a little slower.
    std::optional<Straggler> first;
    for (const DeviceQueue& queue : _devices) {
        std::uint64_t units = 0;
        for (const Chunk& chunk : queue.running)
            units += chunk.speculative ? chunk.span.size() : 0;
        const double instead = idle->secondsFor(units) + idle->transfer.roundTrip;
        const double expected = queue.secondsFor(units);
        const double from = queue.since + (2 * (expected > 4 * instead ? instead : std::max(instead, expected)));
        if (units > 0 && (!first || from < first->from))
            first = Straggler{queue.candidate.device, from};
    }
    return first;
}

bool ChunkScheduler::done() const {
    return _queued == 0 && std::ranges::none_of(_devices, [](const DeviceQueue& queue) {
               return std::ranges::any_of(queue.running, &Chunk::speculative);
           });
}

} // namespace jcl::plan
