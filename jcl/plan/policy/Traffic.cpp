#include <jcl/plan/policy/Traffic.h>

#include <jcl/plan/geometry/Footprint.h>
#include <jcl/plan/policy/Suitability.h>

namespace jcl::plan {

Traffic::Traffic(const GridView& grid, const Work& work, DeviceId device, Interval span)
    : wholeIn(static_cast<double>(work.call->reducing.rowBytes)), // a row travels out, not in, but likewise once
      _secondsPerByte(grid.costs.transferSeconds(device, 1)) {
    const std::size_t machine = grid.costs.machineOf(device);
    bool crossesNetwork = machine != CostModel::clientsMachine;
    const Interval steps = work.stepsOf(span);
    for (const CallArgument& argument : work.call->arguments) {
        if (!argument.isBuffer())
            continue;
        const BufferAccess& access = argument.access;
        const BufferHints& hints = grid.policies.hints(access.buffer);
        const BufferRecord& buffer = grid.windows.buffer(access.buffer);
        const Location place =
            grid.windows.worksInPlace(device, access.buffer, *work.call->source) ? Location::client() : device;
        const StridedSet needed = neededBytes(access, work.range, steps);
        const auto missing = static_cast<double>(grid.windows.missingBytes(access.buffer, place, needed));
        (isSliced(argument) ? slicedIn : wholeIn) += missing;
        resident = resident || (isSliced(argument) && !needed.empty() && hints.jobsSinceHostAccess > 0);
        if (missing > 0 && hints.changes > 0) { // it may come over another device's slower link
            buffer.directory.visit(needed.hull(), [&](const Strided&, const Directory::Entry& entry) {
                if (entry.holders.empty() || entry.heldBy(buffer.host->id))
                    return;
                const DeviceId holder = grid.windows.at(entry.holders.front()).location.device();
                crossesNetwork = crossesNetwork || grid.costs.machineOf(holder) != machine;
                _secondsPerByte = std::max(_secondsPerByte, grid.costs.transferSeconds(holder, 1));
            });
        }
        out += place.isClient() ? 0 : static_cast<double>(writtenBytes(access, work.range, steps).size());
    }
    _networkSecondsPerByte = crossesNetwork ? _secondsPerByte : 0;
}

MergeCost::MergeCost(const GridView& grid, const Work& work, DeviceId device, Interval span)
    : own(2 * (grid.options.tuning.secondsPerStage + grid.costs.roundTrip(device))) {
    constexpr std::uint64_t passes = 4; // to copy, count, pack and apply
    const double share = static_cast<double>(span.size()) / static_cast<double>(work.units);
    for (const CallArgument& argument : work.call->arguments) {
        const Merging* merging = argument.access.merging();
        if (merging == nullptr)
            continue;
        const std::uint64_t bytes = writtenBytes(argument.access, work.range, work.stepsOf(span)).hull().size();
        own += secondsToTouch(passes * bytes, grid.members[device].info);
        changedBytes += static_cast<double>(bytes) * (merging->way == Merging::Way::Combined ? 1 : share);
    }
}

} // namespace jcl::plan
