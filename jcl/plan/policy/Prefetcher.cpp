#include <jcl/plan/policy/Prefetcher.h>

#include <jcl/plan/geometry/Footprint.h>
#include <jcl/plan/policy/JobView.h>

#include <numeric>

namespace jcl::plan {
namespace {

/// The first of the bytes, of which the device lacks about `most` or fewer, but some if it lacks any.
StridedSet firstOf(const GridView& grid, BufferId buffer, const StridedSet& bytes, DeviceId device, double most) {
    const auto before = [&](std::uint64_t end) {
        std::vector<Strided> pieces;
        for (const Strided& piece : bytes)
            piece.visitWithin(Interval{0, end}, [&](const Strided& some) { pieces.push_back(some); });
        return StridedSet(pieces);
    };
    const auto fit = [&](const StridedSet& some) {
        return static_cast<double>(grid.windows.missingBytes(buffer, device, some)) <= most;
    };
    if (fit(bytes))
        return bytes;
    constexpr std::uint64_t page = 4096;
    std::uint64_t fits = bytes.hull().begin / page;
    std::uint64_t end = divideUp(bytes.hull().end, page);
    while (fits + 1 < end) {
        const std::uint64_t middle = std::midpoint(fits, end);
        (fit(before(middle * page)) ? fits : end) = middle;
    }
    return before(end * page);
}

} // namespace

void Prefetcher::aim(const GridView& grid, const std::vector<const PastCommand*>& loop, const Strategy& present,
                     const Strategy& wanted) {
    _constant.clear();
    _weights = wanted == present ? std::vector<Weight>() : weightsOf(wanted.parts);
    if (!std::ranges::all_of(present.parts, [&](const Part& part) { return grid.costs.isNear(part.device); }))
        return;
    std::set<BufferId> written;
    for (const PastCommand* command : loop) {
        if (command->kind == PastCommand::Kind::Job) {
            for (const CallArgument& argument : command->work.call->arguments) {
                if (argument.isBuffer())
                    (argument.access.writes() ? written : _constant).insert(argument.access.buffer);
            }
            for (const Reducing::Object& object : command->work.call->reducing.objects)
                written.insert(object.buffer);
        } else if (command->kind != PastCommand::Kind::Read) {
            written.insert(command->buffer);
        }
    }
    std::erase_if(_constant, [&](BufferId buffer) { return written.contains(buffer); });
}

std::optional<Prefetch> Prefetcher::next(const GridView& grid, const JobView& job, const Partition& probes,
                                         Account& account) {
    const Tuning& tuning = grid.options.tuning;
    const double credit = account.credit(tuning, grid.clock.busy);
    if (_constant.empty() || isSending(grid.clock.now) || credit < tuning.leastStake)
        return std::nullopt;
    const Work& work = job.work();
    for (const Part& part : _weights.empty() ? probes : partitionBy(_weights, work.units, false)) {
        const Candidate* candidate = job.find(part.device);
        if (candidate == nullptr || grid.costs.isNear(part.device) ||
            part.span.size() > std::min(candidate->fitUnits, candidate->maxUnits))
            continue;
        for (const CallArgument& argument : work.call->arguments) {
            const BufferId buffer = argument.access.buffer;
            if (!argument.isBuffer() || !_constant.contains(buffer))
                continue;
            const StridedSet needed = neededBytes(argument.access, work.range, work.stepsOf(part.span));
            if (grid.windows.missingBytes(buffer, part.device, needed) == 0)
                continue;
            const double secondsPerByte = grid.costs.transferSeconds(part.device, 1);
            StridedSet bytes = firstOf(grid, buffer, needed, part.device, credit / secondsPerByte);
            const double seconds =
                secondsPerByte * static_cast<double>(grid.windows.missingBytes(buffer, part.device, bytes));
            _arrivesAt = grid.clock.now + seconds;
            account.add(-tuning.nuisance * seconds);
            return Prefetch{part, buffer, std::move(bytes)};
        }
    }
    return std::nullopt;
}

} // namespace jcl::plan
