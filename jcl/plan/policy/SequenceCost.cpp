#include <jcl/plan/policy/SequenceCost.h>

#include <jcl/plan/geometry/Footprint.h>
#include <jcl/plan/policy/LayoutMapping.h>
#include <jcl/plan/policy/Traffic.h>
#include <jcl/plan/policy/TransferLoad.h>

#include <bit>

namespace jcl::plan {
namespace {

using Holding = SequenceCost::Holding;

std::uint64_t bitOf(Location location) {
    return location.isClient() ? 1 : std::uint64_t{2} << (location.device().value % 63);
}

void assign(StridedMap<Holding>& map, const Strided& bytes, Holding holding) {
    map.update(bytes, [&](Holding& old) { old = holding; });
}

} // namespace

void SequenceCost::addHoldings(const GridView& grid, const PastCommand& command, Holdings& holdings) {
    const auto add = [&](BufferId id, Interval bytes) {
        if (!grid.windows.hasBuffer(id) || bytes.empty())
            return;
        grid.windows.buffer(id).directory.visit(bytes, [&](const Strided& run, const Directory::Entry& entry) {
            if (entry.fillPattern || entry.holders.empty())
                return;
            Holding holding{0, grid.windows.at(entry.holders.front()).location};
            for (const WindowId holder : entry.holders)
                holding.holders |= bitOf(grid.windows.at(holder).location);
            assign(holdings[id], run, holding);
        });
    };
    add(command.buffer, command.bytes);
    add(command.source, {command.sourceAt, command.sourceAt + command.bytes.size()});
    for (std::size_t i = 0; command.kind == PastCommand::Kind::Job && i < command.work.call->arguments.size(); ++i) {
        const NdRange& range = command.work.range;
        if (const CallArgument& argument = command.work.call->arguments[i]; argument.isBuffer())
            add(argument.access.buffer, accessedBytes(argument.access, range, {0, range.steps()}).hull());
    }
}

double SequenceCost::add(const Command& command) {
    const PastCommand& past = *command.past;
    switch (past.kind) {
    case PastCommand::Kind::Job:
        return addJob(command);
    case PastCommand::Kind::Read: {
        TransferLoad transfers(_grid.costs);
        const double roundTrip = fetch(past.buffer, past.bytes, Location::client(), transfers).roundTrip;
        _justRead = _justRead || roundTrip > 0;
        return roundTrip + transfers.secondsTo(Location::client());
    }
    case PastCommand::Kind::Write:
        assign(_holdings[past.buffer], past.bytes, {bitOf(Location::client())});
        return 0;
    case PastCommand::Kind::Fill:
        assign(_holdings[past.buffer], past.bytes, {});
        return 0;
    case PastCommand::Kind::Copy:
        copy(past);
    }
    return 0;
}

/// Each piece is copied where it lies.
void SequenceCost::copy(const PastCommand& command) {
    std::vector<std::pair<Strided, Holding>> pieces;
    _holdings[command.source].visit(
        Interval{command.sourceAt, command.sourceAt + command.bytes.size()}, [&](const Strided& run, Holding holding) {
            const std::uint64_t first = run.row(0).begin - command.sourceAt + command.bytes.begin;
            holding.holders = holding.holders == UINT64_MAX ? UINT64_MAX : bitOf(holding.source);
            pieces.emplace_back(Strided({first, first + run.row(0).size()}, run.pitch, run.count), holding);
        });
    for (const auto& [bytes, holding] : pieces)
        assign(_holdings[command.buffer], bytes, holding);
    visits += pieces.size();
}

Location SequenceCost::placeOf(DeviceId device, const Work& work, BufferId buffer) const {
    const bool inPlace = _grid.windows.hasBuffer(buffer)
                             ? _grid.windows.worksInPlace(device, buffer, *work.call->source)
                             : _grid.members[device].info.usesHostMemory;
    return inPlace ? Location::client() : device;
}

SequenceCost::Fetched SequenceCost::fetch(BufferId buffer, const Strided& bytes, Location to, TransferLoad& transfers) {
    const auto tripTo = [this](Location end) { return end.isClient() ? 0 : _grid.costs.roundTrip(end.device()); };
    Fetched fetched;
    StridedMap<Holding>& map = _holdings[buffer];
    map.visit(bytes, [&](const Strided& run, const Holding& holding) {
        ++visits;
        if ((holding.holders & bitOf(to)) != 0)
            return;
        const auto size = static_cast<double>(run.size());
        const Location from = (holding.holders & bitOf(Location::client())) != 0 ? Location::client() : holding.source;
        transfers.add(from, to, size);
        fetched = {fetched.bytes + size, fetched.computed + (holding.computed ? size : 0),
                   std::max({fetched.roundTrip, tripTo(from), tripTo(to)})};
    });
    if (fetched.bytes > 0)
        map.update(bytes, [&](Holding& holding) { holding.holders |= bitOf(to); });
    return fetched;
}

/// Halos travel while the interior runs, and a large slice arrives in pieces. Anything else must arrive first.
SequenceCost::Input SequenceCost::fetchInput(const Work& work, const Part& part, TransferLoad& transfers) {
    constexpr double pipelinedBytes = 16 << 20;
    Input input{part.device};
    for (const CallArgument& argument : work.call->arguments) {
        if (!argument.isBuffer())
            continue;
        const Location place = placeOf(part.device, work, argument.access.buffer);
        const StridedSet needed = neededBytes(argument.access, work.range, work.stepsOf(part.span));
        Fetched all;
        for (const Strided& bytes : needed) {
            const Fetched some = fetch(argument.access.buffer, bytes, place, transfers);
            all = {all.bytes + some.bytes, all.computed + some.computed};
            input.roundTrip = std::max(input.roundTrip, some.roundTrip);
        }
        if (all.bytes == 0)
            continue;
        const bool isHalo = 4 * all.bytes < static_cast<double>(needed.size());
        input.place = place;
        input.bytes += all.bytes;
        input.blocks = input.blocks || !isSliced(argument) || work.units == 1 ||
                       (!isHalo && (all.computed > 0 || all.bytes < pipelinedBytes));
    }
    return input;
}

/// What is merged is taken to end on the first device.
void SequenceCost::noteWrites(const Work& work, const Partition& parts) {
    const auto note = [&](DeviceId device, BufferId buffer, const Strided& bytes) {
        const Location place = placeOf(device, work, buffer);
        assign(_holdings[buffer], bytes, {bitOf(place), place, true});
        ++visits;
    };
    for (const CallArgument& argument : work.call->arguments) {
        for (auto part = parts.begin(); argument.isBuffer() && argument.access.writes() && part != parts.end();
             ++part) {
            const DeviceId owner = argument.access.merging() != nullptr ? parts.front().device : part->device;
            for (const Strided& bytes : writtenBytes(argument.access, work.range, work.stepsOf(part->span)))
                note(owner, argument.access.buffer, bytes);
        }
    }
    for (const Reducing::Object& object : work.call->reducing.objects)
        note(parts.front().device, object.buffer, Interval{0, object.bufferBytes});
}

/// 0 if the part's data fits on its device. Otherwise all of it passes through the client each time.
double SequenceCost::streamingSeconds(const Work& work, const Part& part) const {
    const Candidate* candidate = _job.find(part.device);
    const double share = static_cast<double>(part.span.size()) / static_cast<double>(work.units);
    const double units = share * static_cast<double>(_job.work().units);
    if (work.units == 1 || candidate == nullptr || units < static_cast<double>(candidate->fitUnits) + 0.5)
        return 0;
    std::uint64_t bytes = 0;
    for (const CallArgument& argument : work.call->arguments) {
        if (isSliced(argument) && !placeOf(part.device, work, argument.access.buffer).isClient())
            bytes += neededBytes(argument.access, work.range, work.stepsOf(part.span)).size() +
                     writtenBytes(argument.access, work.range, work.stepsOf(part.span)).size();
    }
    const double trips = 2 * units / static_cast<double>(candidate->maxUnits);
    return _grid.costs.transferSeconds(part.device, static_cast<double>(bytes)) +
           (trips * _grid.costs.roundTrip(part.device));
}

double SequenceCost::combiningSeconds(const Work& work, const Partition& parts) const {
    double longest = 0;
    TransferLoad changes(_grid.costs); // all of them may pass the link of one owner
    double hop = 0;
    for (const auto& [device, span] : parts) {
        if (work.merges()) {
            const MergeCost cost(_grid, work, device, span);
            longest = std::max(longest, cost.own);
            if (device != parts.front().device)
                changes.add(device, parts.front().device, cost.changedBytes);
        }
        if (work.call->reduces())
            hop = std::max(hop,
                           _grid.options.tuning.secondsPerStage + _grid.costs.roundTrip(device) +
                               _grid.costs.transferSeconds(device, static_cast<double>(work.call->reducing.rowBytes)));
    }
    return longest + changes.secondsTo(parts.front().device) +
           (hop * static_cast<double>(std::bit_width(parts.size() - 1)));
}

double SequenceCost::addJob(const Command& command) {
    const Tuning& tuning = _grid.options.tuning;
    const Work& work = command.past->work;
    const Partition parts =
        work.units == 1 || _strategy.parts.size() == 1 || _strategy.unsplit.contains(command.past->kernel())
            ? Partition{{_strategy.home, work.all()}}
            : partitionLike(_job.work(), _strategy.parts, work);
    TransferLoad transfers(_grid.costs);
    protocol::PooledVector<Input> inputs;
    for (const Part& part : parts)
        inputs.push_back(fetchInput(work, part, transfers));

    const bool awaited = !std::exchange(_justRead, false) && command.past->afterWait;
    double slowest = 0;
    double longestKernel = 0;
    double factor = 1;
    for (std::size_t i = 0; i < parts.size(); ++i) {
        const DeviceId device = parts[i].device;
        const double kernel = (parts.size() > 1 ? command.times.cautiouslyOn(device) : command.times.alone(device)) *
                              static_cast<double>(parts[i].span.size()) / static_cast<double>(work.units);
        const double roundTrip = _grid.costs.roundTrip(device);
        const double fetching = std::max(inputs[i].roundTrip, parts.size() > 1 ? roundTrip : 0) +
                                (inputs[i].bytes > 0 ? transfers.secondsTo(inputs[i].place) : 0);
        const bool overlaps = !inputs[i].blocks && kernel >= tuning.shortestOverlap;
        const double streaming = streamingSeconds(work, parts[i]);
        const double seconds =
            std::max(streaming, overlaps ? std::max(kernel, fetching) : kernel + fetching) + (awaited ? roundTrip : 0);
        factor = streaming > 0 ? tuning.streamingFactor : factor;
        if (parts.size() > 1)
            loads[device.value] += seconds;
        slowest = std::max(slowest, seconds);
        longestKernel = std::max(longestKernel, kernel);
    }
    kernelSeconds += longestKernel;
    usesNetwork = usesNetwork || transfers.usesNetwork();
    slowest *= factor;
    noteWrites(work, parts);
    if (parts.size() == 1)
        return slowest;
    return slowest + combiningSeconds(work, parts) + (tuning.secondsPerPart * static_cast<double>(parts.size() - 1));
}

double SequenceCost::secondsToGather(Location to) const {
    TransferLoad transfers(_grid.costs);
    for (const auto& [buffer, map] : _holdings) {
        map.visit(Interval{0, UINT64_MAX / 2}, [&](const Strided& run, const Holding& holding) {
            if (holding.computed && (holding.holders & bitOf(to)) == 0 &&
                (to.isClient() || transfers.machineOf(holding.source) != transfers.machineOf(to)))
                transfers.add(holding.source, to, static_cast<double>(run.size()));
        });
    }
    return transfers.secondsTo(to);
}

} // namespace jcl::plan
