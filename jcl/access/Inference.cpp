#include <jcl/access/Inference.h>
#include <jcl/access/Lists.h>

#include <jcl/access/Loops.h>
#include <jcl/access/Overrun.h>
#include <jcl/plan/geometry/Footprint.h>
#include <jcl/protocol/Bytes.h>

#include <fmt/core.h>

#include <cmath>
#include <deque>

namespace jcl::access {

using protocol::BufferAccess;
using protocol::KernelCall;
using protocol::Merging;

Inference::Inference(std::span<const KernelSummary* const> readings, const source::LineMap& lines,
                     const KernelCall& call, Deadline deadline)
    : _kernel(*readings.front()), _lines(lines) {
    std::deque<LaunchContext> launches;
    for (const KernelSummary* reading : readings) {
        launches.emplace_back(*reading, call).deadline = deadline;
        boundLoops(launches.back());
        _effort = std::max(_effort, static_cast<double>(call.range.items()) * iterationsOf(launches.back()));
    }
    for (const protocol::CallArgument& first : call.arguments) {
        if (!plan::firstToName(call, first))
            continue;
        Buffer buffer;
        for (std::size_t i = 0; i < call.arguments.size(); ++i) {
            if (call.arguments[i].access.buffer == first.access.buffer)
                buffer.arguments.push_back(i);
        }
        if (!std::ranges::all_of(buffer.arguments, [&](std::size_t i) { return _kernel.parameters.at(i).isBuffer; }))
            continue;
        std::vector<PathFootprint> footprints;
        std::vector<Band> strays;
        for (LaunchContext& launch : launches) {
            for (const Access& access : launch.kernel.accesses) {
                if (const BufferAccess& named = call.arguments[access.parameter].access;
                    named.buffer == first.access.buffer)
                    addFootprints(launch, access, viewOf(named), footprints, strays);
            }
        }
        for (PathFootprint& footprint : launches.size() > 1 ? footprints : std::span<PathFootprint>())
            footprint.lattice.clear();
        buffer.usage = usageOf(footprints, std::move(strays), call.range,
                               [this](const Access& access) { return describe(access); });
        std::erase_if(footprints, [](const PathFootprint& footprint) { return footprint.lattice.empty(); });
        buffer.certain = std::move(footprints);
        _buffers.push_back(std::move(buffer));
    }
    findLists(launches);
    const bool mayBeRefused =
        !call.source || !(call.source->asWritten() || call.source->hasOriginal()); // not by the driver
    for (auto launch = launches.begin(); mayBeRefused && launch != launches.end(); ++launch) {
        _overrun = overrunIn(*launch);
        if (!_overrun)
            break;
    }

    KernelCall declared{.source = {},
                        .signature = {},
                        .range = call.range,
                        .arguments = call.arguments,
                        .devices = {},
                        .balancing = {}};
    for (std::size_t i = 0; i < call.arguments.size(); ++i)
        declare(declared, i);
    rateCut(declared);
    if (launches.size() == 1)
        _indirectReads = std::make_unique<IndirectReads>(_kernel, std::move(declared));
    if (_indirectReads && _indirectReads->sources().empty())
        _indirectReads = nullptr;
}

/// If several parts draw from one counter, each counts from 0. So all that is written at its numbers must be lists.
void Inference::findLists(std::deque<LaunchContext>& launches) {
    const auto change = [this](std::size_t argument, const auto& edit) {
        Usage& usage = _buffers[find(argument) - _buffers.data()].usage;
        const auto reach = std::make_shared<protocol::Reach>(*usage.pattern.reach);
        edit(*reach);
        usage.pattern = {.reach = reach};
    };
    for (LaunchContext& launch : launches) {
        for (const Access& write : launch.kernel.accesses) {
            const Access* atomic = counterOf(launch.kernel, write);
            const Buffer* counter = atomic != nullptr ? find(atomic->parameter) : nullptr;
            const Buffer* list = find(write.parameter);
            if (counter == nullptr || counter->usage.pattern.reach->merging.way != Merging::Way::Combined ||
                (list != nullptr && list->usage.pattern.reach->merging.way == Merging::Way::Appended))
                continue;
            const auto merging =
                list != nullptr && launches.size() == 1 ? asList(launch, write.parameter) : std::nullopt;
            change(merging ? write.parameter : atomic->parameter, [&](protocol::Reach& reach) {
                reach.merging = merging.value_or(Merging());
                (merging ? reach.whyMerged : reach.obstacle) =
                    describe(write) + " where the atomic at " + _lines.placeOf(atomic->line) + " says";
                reach.obstacle = merging ? "" : reach.obstacle + ", and not as the equal entries of one list";
            });
        }
    }
}

void Inference::rateCut(const KernelCall& declared) {
    constexpr std::uint64_t parts = 4;
    constexpr std::uint64_t manyUnits = 16;
    const protocol::NdRange& range = declared.range;
    const std::uint64_t units = range.steps() / range.groupSteps();
    const std::uint64_t size = plan::divideUp(units, parts);
    const Interval part{size * range.groupSteps(), std::min(2 * size, units) * range.groupSteps()};
    _cost = 1;
    _isIdeal = units >= manyUnits;
    for (const protocol::CallArgument& argument : declared.arguments) {
        const BufferAccess& access = argument.access;
        if (!access.pattern.reach)
            continue;
        const protocol::StridedSet bytes = plan::accessedBytes(access, range, part);
        // Later kernels are likeliest to cut a buffer into plain slices, so written rows weigh more than read ones.
        const double ofRows = access.writes() ? 3 : 1.5;
        const double weight = access.merging() != nullptr ? 4 : bytes.isPlain() ? 1 : ofRows;
        _cost += access.pattern.reach->obstacle.empty() ? weight * static_cast<double>(bytes.size()) : HUGE_VAL;
        _isIdeal = _isIdeal && (!access.writes() || (weight == 1 && access.pattern.reach->obstacle.empty()));
    }
    _cost *= units > 1 ? 1 + (static_cast<double>(parts) / static_cast<double>(units)) : HUGE_VAL;
}

/// The furthest overrun of the first argument that has any.
std::optional<Inference::Overrun> Inference::overrunIn(LaunchContext& launch) const {
    const std::vector<protocol::Reducing::Object>& objects = launch.call.reducing.objects;
    std::optional<Overrun> found;
    for (const Access& access : launch.kernel.accesses) {
        const auto object = std::ranges::find(objects, access.parameter, &protocol::Reducing::Object::argument);
        const protocol::CallArgument& argument = launch.call.arguments[access.parameter];
        if ((object == objects.end() && argument.localBytes == 0 && !launch.mayOverrun.contains(&access)) ||
            (found && found->argument != access.parameter))
            continue;
        const std::uint64_t size = object != objects.end()   ? object->bufferBytes
                                   : argument.localBytes > 0 ? argument.localBytes
                                                             : viewOf(argument.access).size();
        if (const auto byte = overrunOf(launch, access, size); byte && (!found || *byte > found->byte))
            found = Overrun{access.parameter, *byte, describe(access)};
    }
    return found;
}

std::string Inference::keyOf(const KernelCall& call, const std::vector<std::size_t>& scalars) {
    std::string key = protocol::packed(call.range);
    const auto add = [&](std::uint64_t number) { key += protocol::packed(number); };
    for (const std::size_t i : scalars)
        key += call.arguments[i].value;
    for (const protocol::CallArgument& argument : call.arguments) {
        add(argument.localBytes);
        if (!argument.isBuffer())
            continue;
        add(&argument - call.arguments.data());
        add(std::ranges::find(call.arguments, argument.access.buffer,
                              [](const auto& other) { return other.access.buffer; }) -
            call.arguments.begin());
        add(viewOf(argument.access).begin);
        add(viewOf(argument.access).end);
    }
    for (const protocol::Reducing::Object& object : call.reducing.objects) {
        add(object.argument);
        add(object.bufferBytes);
    }
    return key;
}

std::string Inference::describe(const Access& access) const {
    constexpr std::array verbs{"reads", "writes", "uses an atomic on"};
    return fmt::format("{} {} '{}'", _lines.placeOf(access.line), verbs.at(static_cast<std::size_t>(access.kind)),
                       _kernel.parameters[access.parameter].name);
}

const Inference::Buffer* Inference::find(std::size_t argument) const {
    const auto found = std::ranges::find_if(
        _buffers, [&](const Buffer& buffer) { return std::ranges::count(buffer.arguments, argument) != 0; });
    return found == _buffers.end() ? nullptr : &*found;
}

void Inference::declare(KernelCall& call, std::size_t argument) const {
    static const auto& untouched = *new Usage{.pattern = {.reach = std::make_shared<protocol::Reach>()}};
    const Buffer* buffer = find(argument);
    if (buffer == nullptr)
        return;
    for (const std::size_t i : buffer->arguments) { // they share a window, so the first can declare for all
        const Usage& usage = i == buffer->arguments.front() ? buffer->usage : untouched;
        call.arguments[i].access.mode = usage.mode;
        call.arguments[i].access.pattern = usage.pattern;
    }
}

std::string Inference::obstacleOf(std::size_t argument) const {
    const Buffer* buffer = find(argument);
    return buffer != nullptr ? buffer->usage.pattern.reach->obstacle : "it is an image";
}

std::optional<Inference::Excess> Inference::excessOf(const KernelCall& call, const Buffer& buffer,
                                                     const PathFootprint& footprint) const {
    const Band& band = footprint.band;
    const std::uint64_t group = call.range.groupSteps();
    const std::uint64_t final = band.indices.end - 1;
    for (const std::uint64_t index : {band.indices.begin, band.indices.begin + (band.indices.size() / 2), final}) {
        const std::uint64_t step = index * band.unit / group * group;
        const Int first = (band.stride * index) + band.first;
        const Int last = (band.stride * index) + band.last;
        for (const Int place : {first, last, last + (band.pitch * (band.rows - 1))}) {
            if (place < band.within.begin || place >= band.hull().end)
                continue;
            const auto byte = static_cast<std::uint64_t>(place);
            const auto declares = [&](std::size_t i) {
                const BufferAccess& access = call.arguments[i].access;
                const bool whole = access.pattern.kind == protocol::AccessPattern::Kind::Whole;
                return access.pattern.reach || (whole && access.writes()) ||
                       (footprint.writes() ? plan::writtenBytes : plan::accessedBytes)(access, call.range,
                                                                                       {step, step + group})
                           .flat()
                           .contains(Interval{byte, byte + 1});
            };
            if (std::ranges::none_of(buffer.arguments, declares))
                return Excess{footprint.access->parameter, byte, step, describe(*footprint.access)};
        }
    }
    return std::nullopt;
}

std::optional<Inference::Excess> Inference::excessOf(const KernelCall& call) const {
    for (const Buffer& buffer : _buffers) {
        for (const PathFootprint& footprint : buffer.certain) {
            if (auto excess = excessOf(call, buffer, footprint))
                return excess;
        }
    }
    return std::nullopt;
}

} // namespace jcl::access
