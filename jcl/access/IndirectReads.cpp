#include <jcl/access/IndirectReads.h>
#include <jcl/access/Loops.h>
#include <jcl/access/PathFootprint.h>
#include <jcl/plan/geometry/Names.h>

#include <bit>

namespace jcl::access {

using protocol::Indirection;

IndirectReads::IndirectReads(const KernelSummary& kernel, protocol::KernelCall call)
    : _kernel(kernel), _call(std::move(call)) {
    constexpr std::uint64_t worthNarrowing = 64 << 10;
    for (const Access& access : kernel.accesses) {
        const std::size_t first = firstNaming(access.parameter);
        const protocol::BufferAccess& buffer = _call.arguments[first].access;
        if (buffer.pattern.reach && !buffer.writes() && buffer.bufferBytes >= worthNarrowing && addSources(access))
            _targets.insert(first);
    }
}

std::size_t IndirectReads::firstNaming(std::size_t argument) const {
    const auto bufferOf = [](const protocol::CallArgument& one) { return one.access.buffer; };
    return std::ranges::find(_call.arguments, bufferOf(_call.arguments[argument]), bufferOf) - _call.arguments.begin();
}

/// Adds the unchanging buffers on whose values the access's offset depends. Returns whether there are any.
bool IndirectReads::addSources(const Access& access) {
    bool any = false;
    std::set<NodeId> seen{never};
    for (std::vector worklist{access.offset}; !worklist.empty();) {
        const Node& node = _kernel.nodes[worklist.back()];
        worklist.pop_back();
        const auto follow = [&](NodeId next) {
            if (seen.insert(next).second)
                worklist.push_back(next);
        };
        std::ranges::for_each(node.operands, follow);
        if (node.op == Op::Counter)
            follow(_kernel.loops[node.value].repeats);
        if (node.op != Op::Load)
            continue;
        const std::size_t first = firstNaming(node.value >> 32);
        if (const protocol::BufferAccess& buffer = _call.arguments[first].access;
            !buffer.pattern.reach || buffer.writes())
            continue;
        any = true;
        if (std::ranges::count(_sources, first, &Indirection::Source::argument) == 0)
            _sources.push_back({first, node.bits / 8U});
    }
    return any;
}

std::optional<Indirection::Tables> IndirectReads::known(const Indirection::Bounds& bounds) const {
    if (std::ranges::all_of(bounds, std::logical_not()))
        return Indirection::Tables();
    const auto found = std::ranges::find_if(_recent, [&](const auto& entry) { return entry.first == bounds; });
    return found != _recent.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<Indirection::Tables> IndirectReads::tryNarrow(const Indirection::Bounds& bounds) const {
    const std::unique_lock lock(_mutex, std::try_to_lock);
    return lock ? known(bounds) : Indirection::Tables();
}

Indirection::Tables IndirectReads::narrow(const Indirection::Bounds& bounds) const {
    constexpr std::size_t mostKept = 4;
    const std::lock_guard lock(_mutex);
    if (auto tables = known(bounds))
        return std::move(*tables);
    if (_recent.size() == mostKept)
        _recent.pop_front();
    return _recent.emplace_back(bounds, infer(bounds)).second;
}

Indirection::Tables IndirectReads::infer(const Indirection::Bounds& bounds) const {
    constexpr std::uint64_t mostSegments = 128;
    constexpr std::int64_t budget = 20000; // for each, since the planner may wait
    const auto valuesAt = [&](std::size_t parameter, Bounds offsets, unsigned bits) {
        const auto source = std::ranges::find(_sources, firstNaming(parameter), &Indirection::Source::argument);
        if (source == _sources.end() || source->width * 8 != bits || !bounds[source - _sources.begin()])
            return Bounds();
        const Interval view = viewOf(_call.arguments[parameter].access);
        const auto clipped = [&](Int offset) {
            return view.begin + static_cast<std::uint64_t>(std::clamp<Int>(offset, 0, view.size()));
        };
        const auto [least, most] =
            bounds[source - _sources.begin()]->within({clipped(offsets.least), clipped(offsets.most + 1)});
        return Bounds{least, most};
    };

    const std::uint64_t steps = _call.range.steps();
    const std::uint64_t group = _call.range.groupSteps();
    const std::uint64_t size = std::bit_ceil(plan::divideUp(steps / group, mostSegments)) * group;
    const auto segmentAt = [&](std::uint64_t index) {
        return Interval{index * size, std::min((index + 1) * size, steps)};
    };
    const auto knownOf = [&](std::size_t target, Interval segment) {
        return IntervalSet(protocol::bytesOf(_call.arguments[target].access.pattern.reach->touched, segment).hull());
    };
    using Segments = std::map<std::size_t, std::vector<IntervalSet>>; // by target
    const auto addTo = [&](Segments& segments, Interval segment) {
        LaunchContext launch{
            .kernel = _kernel, .call = _call, .budget = budget, .steps = segment, .valuesAt = valuesAt};
        boundLoops(launch);
        for (const std::size_t target : _targets) {
            std::vector<PathFootprint> footprints;
            std::vector<Band> strays;
            for (const Access& access : _kernel.accesses) {
                if (firstNaming(access.parameter) == target)
                    addFootprints(launch, access, viewOf(_call.arguments[access.parameter].access), footprints, strays);
            }
            std::vector<Interval> bytes;
            bytes.reserve(footprints.size() + strays.size());
            for (const PathFootprint& footprint : footprints)
                bytes.push_back(footprint.band.bytesOf(segment).hull());
            for (const Band& stray : strays)
                bytes.push_back(stray.edgeOf(segment));
            // Never more than was known without the bounds, which is all that the job has claimed.
            const IntervalSet known = knownOf(target, segment);
            segments[target].push_back(known.without(known.without(IntervalSet(std::move(bytes)))));
        }
    };
    const auto gains = [&](Interval segment) {
        Segments sample;
        addTo(sample, segment);
        return std::ranges::any_of(sample, [&](const auto& entry) {
            return 4 * entry.second.front().size() < 3 * knownOf(entry.first, segment).size();
        });
    };
    // Where each work-item strides over all the data, every segment costs much and gains nothing.
    const std::uint64_t count = plan::divideUp(steps, size);
    if (!gains(segmentAt(count / 4)) && !gains(segmentAt(3 * count / 4)))
        return {};
    Segments segments;
    for (std::uint64_t index = 0; index < count; ++index)
        addTo(segments, segmentAt(index));
    Indirection::Tables tables;
    for (auto& [target, bytes] : segments)
        tables[target] = std::make_shared<protocol::RangeTable>(size, std::move(bytes), false);
    return tables;
}

} // namespace jcl::access
