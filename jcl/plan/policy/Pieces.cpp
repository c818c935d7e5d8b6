#include <jcl/plan/policy/Pieces.h>

#include <jcl/plan/geometry/Footprint.h>
#include <jcl/plan/policy/Traffic.h>

namespace jcl::plan {
namespace {

std::uint64_t pieceSize(const GridView& grid, const Work& work, const Candidate& candidate, Interval span,
                        double seconds) {
    std::uint64_t most = span.size() <= candidate.fitUnits ? span.size() : candidate.maxUnits;
    if (const double allowed = grid.members[candidate.device].longestChunk();
        allowed > 0 && seconds > allowed && !work.call->reducing.repeatable) {
        const auto units = static_cast<std::uint64_t>(static_cast<double>(span.size()) * allowed / seconds);
        most = std::min(most, std::max<std::uint64_t>(units / candidate.wave, 1) * candidate.wave);
    }
    if (span.size() <= 2 * candidate.wave || work.call->reducing.repeatable)
        return most;
    const Traffic traffic(grid, work, candidate.device, span);
    const double bytes = traffic.slicedIn + (traffic.resident ? 0 : traffic.out);
    const double overlapping = std::min(bytes / (8 << 20), 64.0);
    const double showingProgress =
        std::min({seconds / 0.2, 32.0, static_cast<double>(span.size()) / static_cast<double>(4 * candidate.wave)});

    // The end of each launch may idle the device for the time of a wave, which has to stay a small part of all.
    const std::uint64_t waves = span.size() / candidate.wave;
    const double stretch = seconds > 0 ? 1 + (traffic.seconds(bytes) / seconds) : 1;
    const double affordable = stretch * static_cast<double>(waves) / 64;
    const auto pieces = static_cast<std::uint64_t>(std::max({1.0, std::min(overlapping, affordable), showingProgress}));
    return std::min(divideUp(divideUp(span.size(), pieces), candidate.wave) * candidate.wave, most);
}

/// Whether the units read bytes in place that another device has yet to write.
bool awaitsOthers(const GridView& grid, const Work& work, DeviceId device, Interval span) {
    bool awaits = false;
    const auto note = [&](const Strided&, const Uses::Use& use) {
        awaits = awaits || (grid.schedule.isPending(use.writer) && grid.schedule.at(use.writer).location != device);
    };
    for (const CallArgument& argument : work.call->arguments) {
        if (!argument.isBuffer() || !grid.windows.worksInPlace(device, argument.access.buffer, *work.call->source))
            continue;
        for (const Strided& bytes : neededBytes(argument.access, work.range, work.stepsOf(span)))
            grid.windows.buffer(argument.access.buffer).host->uses.visit(bytes, note);
    }
    return awaits;
}

/// The share without its thin edges, if only the edges wait for data. Otherwise the whole share.
Interval interiorOf(const GridView& grid, const Work& work, const Candidate& candidate, Interval share,
                    double seconds) {
    const auto waits = [&](Interval span) {
        const Traffic traffic(grid, work, candidate.device, span);
        return traffic.wholeIn + traffic.slicedIn > 0 || awaitsOthers(grid, work, candidate.device, span);
    };

    if (share == work.all() || (!grid.options.overlapsCpuHalos && candidate.member->info.type == DeviceType::Cpu))
        return share;
    if (seconds < grid.options.tuning.shortestOverlap || share.size() < 16 * candidate.wave || work.call->reduces() ||
        !waits(share))
        return share;
    for (std::uint64_t edge = 1; 8 * edge <= share.size(); edge *= 2) {
        const Interval inner{share.begin + edge, share.end - edge};
        if (!waits(inner))
            return {waits({share.begin, inner.begin}) ? inner.begin : share.begin,
                    waits({inner.end, share.end}) ? inner.end : share.end};
    }
    return share;
}

/// The units that new windows should cover. The slack lets a share move a little without needing new windows.
Interval reachOf(const Work& work, const Candidate& candidate, Interval share) {
    const std::uint64_t spare = candidate.fitUnits == work.units ? UINT64_MAX : (candidate.fitUnits - share.size()) / 3;
    const std::uint64_t slack = std::min(divideUp(share.size(), 8), spare);
    return {share.begin - std::min(share.begin, slack), std::min(share.end + slack, work.units)};
}

} // namespace

std::vector<Chunk> piecesOf(const GridView& grid, const Work& work, const Candidate& candidate, Interval share) {
    const double secondsPerUnit = grid.costs.speed(work.key, candidate.device).secondsPerItem() * work.itemsPerUnit();
    const auto secondsFor = [&](Interval span) { return secondsPerUnit * static_cast<double>(span.size()); };
    const bool stays = share.size() <= candidate.fitUnits;
    const Interval interior = stays ? interiorOf(grid, work, candidate, share, secondsFor(share)) : share;

    std::vector<Chunk> pieces;
    const auto add = [&](Interval piece) {
        if (!piece.empty())
            pieces.push_back({candidate, piece, stays ? reachOf(work, candidate, share) : piece, secondsFor(piece)});
    };
    const std::uint64_t size = pieceSize(grid, work, candidate, interior, secondsFor(interior));
    for (std::uint64_t first = interior.begin; first < interior.end; first += size)
        add({first, std::min(first + size, interior.end)});
    add({share.begin, interior.begin});
    add({interior.end, share.end});
    return pieces;
}

} // namespace jcl::plan
