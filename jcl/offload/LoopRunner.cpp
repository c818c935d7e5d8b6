#include <jcl/offload/LoopRunner.h>

#include <jcl/api/Access.h>
#include <jcl/jcl.h>
#include <jcl/offload/Combining.h>
#include <jcl/protocol/Bytes.h>

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace jcl::offload {
namespace {

using Role = Item::Role;

std::size_t countOf(Directive::Loop::Test test, __int128_t first, __int128_t bound, __int128_t step) {
    using Test = Directive::Loop::Test;
    const int sign = test == Test::Above || test == Test::DownTo || (test == Test::Unequal && step < 0) ? -1 : 1;
    const __int128_t length = (sign * (bound - first)) + (test == Test::UpTo || test == Test::DownTo ? 1 : 0);
    if (length <= 0)
        return 0;
    if (sign * step <= 0)
        throw ArgumentError("the loop's step does not lead to its bound");
    return static_cast<std::size_t>(((length - 1) / (sign * step)) + 1);
}

void explain(const Directive& directive, const Report& report) {
    for (const DeviceReport& device : report.devices())
        fmt::print(stderr, "jcl: {}:{}: {} iterations on {} ({}) in {:.3f} ms{}{}\n", directive.file, directive.line,
                   device.items(), device.device().name(), device.device().worker(), 1e3 * device.busySeconds(),
                   device.leftOut().empty() ? "" : ": ", device.leftOut());
}

} // namespace

/// Finds the bytes that have no buffer from an earlier directive. Those that overlap become one.
std::vector<Mapping> LoopRunner::borrow(Mappings& mappings, std::span<const Place> places) const {
    std::vector<Place> lent;
    for (std::size_t i = 0; i < places.size(); ++i) {
        const Item& item = _directive.items[i];
        if (item.role != Role::Map && item.role != Role::Pointer)
            continue;
        const Mapping* mapping =
            item.role == Role::Map ? mappings.holding(item, places[i]) : mappings.behind(places[i]);
        if (mapping != nullptr && mapping->buffer == AnyBuffer())
            lent.push_back({nullptr, mapping->bytes.data(), mapping->bytes.data() + mapping->bytes.size()});
        else if (mapping == nullptr && places[i].begin != places[i].end)
            lent.push_back(places[i]);
    }
    std::ranges::sort(lent, {}, &Place::begin);
    std::vector<Mapping> borrowed;
    for (const Place& place : lent) {
        if (borrowed.empty() || !place.overlaps(borrowed.back().bytes))
            borrowed.push_back({place.bytes(), {}});
        std::span<std::byte>& bytes = borrowed.back().bytes;
        bytes = {bytes.data(), std::max(bytes.data() + bytes.size(), place.end)};
    }
    return borrowed;
}

std::uint64_t LoopRunner::addPointer(std::size_t index, Mappings& mappings, std::span<const Place> places,
                                     std::vector<Mapping>& borrowed, std::vector<Argument>& arguments) const {
    const Item& item = _directive.items[index];
    Place place = places[index];
    const auto section = std::ranges::find_if(
        _directive.items, [&](const Item& other) { return other.role == Role::Map && other.name == item.name; });
    const bool hasSection = section != _directive.items.end();
    if (hasSection)
        place = places[section - _directive.items.begin()];
    Mapping* mapping = hasSection && place.begin != place.end ? mappings.holding(item, place) : mappings.behind(place);
    if (mapping == nullptr || mapping->buffer == AnyBuffer()) {
        std::byte* first = mapping != nullptr ? mapping->bytes.data() : place.begin;
        const auto lent = std::ranges::find_if(
            borrowed, [&](const Mapping& one) { return Place{first, first, first + 1}.overlaps(one.bytes); });
        mapping = lent != borrowed.end() ? &*lent : nullptr;
    }
    if (mapping == nullptr && !hasSection && place.base != nullptr)
        throw ArgumentError(fmt::format("'{0}' points to memory that is not mapped; add map({0}[0:COUNT])", item.name));
    if (mapping != nullptr && mapping->buffer == AnyBuffer())
        mapping->buffer = AnyBuffer::borrowBytes(ElementType::of<std::uint8_t>(), mapping->bytes);
    if (mapping != nullptr)
        mapping->changed = mapping->changed || item.written;
    arguments.emplace_back(mapping != nullptr ? mapping->buffer : Buffer<std::uint8_t>(0));
    const std::int64_t distance = mapping != nullptr ? places[index].base - mapping->bytes.data() : 0;
    arguments.emplace_back(distance);
    return static_cast<std::uint64_t>(distance) % Item::vectorBytes;
}

std::uint64_t LoopRunner::addObject(std::size_t index, const Place& place, std::vector<Argument>& arguments) {
    const Item& item = _directive.items[index];
    const ElementType type = typeOf(item.scalar);
    const std::size_t slots = std::max<std::size_t>(place.bytes().size() / type.size, 1);
    if (!_objects.contains(index) || _objects[index].size() != slots)
        _objects[index] = AnyBuffer(type, slots);
    arguments.push_back(objectFor(item, index, _objects[index]));
    const std::int64_t first = (place.begin - place.base) / static_cast<std::int64_t>(type.size);
    arguments.emplace_back(first);
    return static_cast<std::uint64_t>(first);
}

Job LoopRunner::jobOf(const Program& program, const std::vector<std::size_t>& counts) const {
    if (!_objects.empty())
        return Reduction(program, _directive.kernel())
            .range(std::accumulate(counts.begin(), counts.end(), std::size_t{1}, std::multiplies()));
    Job job(program.kernel(_directive.kernel()));
    return counts.size() == 1   ? job.range(counts[0])
           : counts.size() == 2 ? job.range(counts[1], counts[0])
                                : job.range(counts[2], counts[1], counts[0]);
}

void LoopRunner::finishReduction(std::size_t index, Mappings& mappings, const Place& place) const {
    const Item& item = _directive.items[index];
    std::vector<std::byte> results(place.bytes().size());
    _objects.at(index).readBytes(results);
    Mapping* mapping = mappings.holding(item, place);
    if (mapping == nullptr || mapping->buffer == AnyBuffer())
        return combine(item, place.bytes(), results);
    mapping->changed = true;
    std::vector<std::byte> held(results.size());
    mapping->buffer.readBytes(held, mapping->offsetOf(place));
    combine(item, held, results);
    mapping->buffer.writeBytes(held, mapping->offsetOf(place));
}

void LoopRunner::run(Target& target, std::span<const Place> places, const long long* bounds) {
    std::vector<std::size_t> counts;
    std::vector<Argument> arguments;
    counts.reserve(_directive.loops.size());
    for (const Directive::Loop& loop : _directive.loops) {
        counts.push_back(countOf(loop.test, bounds[0], bounds[1], bounds[2]));
        arguments.insert(arguments.end(),
                         {std::int64_t{bounds[0]}, std::int64_t{bounds[2]}, std::uint64_t{counts.back()}});
        bounds += 3;
    }
    const auto moveAlways = [&](Item::Motion motion) {
        for (std::size_t i = 0; i < places.size(); ++i) {
            const Item& item = _directive.items[i];
            if (item.always && (motion == Item::Motion::To ? item.goesTo() : item.comesBack()))
                target.mappings.update({.name = item.name, .motion = motion}, places[i]);
        }
    };
    moveAlways(Item::Motion::To);
    if (std::ranges::count(counts, 0) != 0)
        return moveAlways(Item::Motion::From);

    std::vector<Mapping> borrowed = borrow(target.mappings, places);
    std::vector<std::uint64_t> numbers(places.size());
    for (std::size_t i = 0; i < places.size(); ++i) {
        const std::span<const std::byte> bytes = places[i].bytes();
        if (const Item& item = _directive.items[i]; item.role == Role::Value) {
            arguments.emplace_back(typeOf(item.scalar), bytes);
            numbers[i] = protocol::unpacked<std::uint64_t>(places[i].chars());
        } else if (item.role == Role::Size) {
            arguments.emplace_back(bytes.size());
        } else if (item.role == Role::Pointer) {
            numbers[i] = addPointer(i, target.mappings, places, borrowed, arguments);
        } else if (item.role == Role::Reduction) {
            numbers[i] = addObject(i, places[i], arguments);
        }
    }
    Job job = jobOf(_variants.programFor(places, numbers), counts).balance(target.policy);
    for (std::size_t i = 0; i < arguments.size(); ++i)
        job.arg(i, arguments[i]);
    detail::Access::state(job).staysInside = true;
    const Future future = target.grid.submit(job);
    for (const Mapping& lent : borrowed) {
        if (lent.buffer != AnyBuffer())
            lent.buffer.sync();
    }
    for (const auto& [index, object] : _objects)
        finishReduction(index, target.mappings, places[index]);
    moveAlways(Item::Motion::From);
    if (target.explains)
        explain(_directive, future.get());
}

} // namespace jcl::offload
