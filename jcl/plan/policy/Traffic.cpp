#include <jcl/plan/policy/Suitability.h>
#include <jcl/plan/policy/Traffic.h>

#include <jcl/plan/geometry/Footprint.h>

namespace jcl::plan {

Traffic::Traffic(const GridView& grid, const Work& work, DeviceId device, Interval span, View view) {
    const bool amortized = view == View::Amortized;
    constexpr std::uint64_t horizon = 1024; // a move is amortized over the jobs so far on its buffer, up to so many
    const Interval steps = work.stepsOf(span);
    wholeIn =
        static_cast<double>(work.call->reducing.rowBytes); // a row travels out, not in, but likewise once per share
    for (const CallArgument& argument : work.call->arguments) {
        if (!argument.isBuffer())
            continue;
        const BufferAccess& access = argument.access;
        const BufferHints& buffer = grid.policies.hints(access.buffer);
        const Location place =
            grid.windows.worksInPlace(device, access.buffer, *work.call->source) ? Location::client() : device;
        const double part = 1 / static_cast<double>(std::min(buffer.jobsSinceHostAccess + 1, horizon));
        const double weight = amortized ? part : 1;
        const auto missing = [&](const StridedSet& bytes) {
            return static_cast<double>(grid.windows.missingBytes(access.buffer, place, bytes));
        };

        // What a part needs beyond its own bytes travels again after each job that writes it.
        const StridedSet needed = neededBytes(access, work.range, steps);
        const double all = missing(needed);
        if (access.pattern.kind == AccessPattern::Kind::Whole) {
            const bool changing = grid.windows.missingBytes(access.buffer, Location::client(), needed) > 0;
            wholeIn += all * (changing && !access.writes() ? 1 : weight);
        } else if (view == View::Streamed && !place.isClient()) {
            slicedIn += static_cast<double>(needed.size());
        } else if (!needed.empty()) {
            const double own = access.pattern.hasHalo() ? missing(ownBytes(access, work.range, steps)) : all;
            slicedIn += (own * weight) + (all - own);
            moving += amortized && buffer.changes > 0 ? own * weight : 0;
            iterated = iterated || buffer.changes > 0;
            resident = resident || buffer.jobsSinceHostAccess > 0;
        }
        const auto written =
            static_cast<double>(!place.isClient() ? writtenBytes(access, work.range, steps).size() : 0);
        out += written * weight;
        toClient += written * part;
    }
}

MergeCost::MergeCost(const GridView& grid, const Work& work, DeviceId device, Interval span) {
    constexpr double secondsPerStage = 400e-6; // launches and a transfer, each waking a thread
    constexpr std::uint64_t passes = 4;        // to copy, count, pack and apply
    const double share = static_cast<double>(span.size()) / static_cast<double>(work.units);
    own = 2 * (secondsPerStage + grid.costs.roundTrip(device));
    for (const CallArgument& argument : work.call->arguments) {
        const Merging* merging = argument.access.merging();
        if (merging == nullptr)
            continue;
        const std::uint64_t bytes = writtenBytes(argument.access, work.range, work.stepsOf(span)).hull().size();
        const bool returns = merging->way == Merging::Way::Merged && grid.policies.wasChanged(argument.access.buffer);
        const double changed = merging->way == Merging::Way::Combined ? 1 : share;
        own += secondsToTouch(passes * bytes, grid.members[device].info);
        travelling += grid.costs.transferSeconds(device, static_cast<double>(bytes) * (changed + (returns ? 1 : 0)));
    }
}

} // namespace jcl::plan
