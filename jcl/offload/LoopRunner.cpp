#include <jcl/offload/LoopRunner.h>

#include <jcl/api/Internals.h>
#include <jcl/jcl.h>
#include <jcl/offload/Combining.h>
#include <jcl/protocol/Bytes.h>

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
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

std::size_t productOf(const std::vector<std::size_t>& counts) {
    return std::accumulate(counts.begin(), counts.end(), std::size_t{1}, std::multiplies());
}

void explain(const Directive& directive, const Report& report) {
    for (const DeviceReport& device : report.devices())
        fmt::print(stderr, "jcl: {}:{}: {} iterations on {} ({}) in {:.3f} ms{}{}\n", directive.file, directive.line,
                   device.items(), device.device().name(), device.device().worker(), 1e3 * device.busySeconds(),
                   device.leftOut().empty() ? "" : ": ", device.leftOut());
}

} // namespace

std::uint64_t LoopRunner::addObject(std::size_t index, const Section& section, std::vector<Argument>& arguments) {
    const Item& item = _directive.items[index];
    const ElementType type = typeOf(item.scalar);
    const std::size_t slots = std::max<std::size_t>(section.bytes().size() / type.size, 1);
    if (!_objects.contains(index) || _objects[index].size() != slots)
        _objects[index] = AnyBuffer(type, slots);
    arguments.push_back(objectFor(item, index, _objects[index]));
    const std::int64_t first = (section.begin - section.base) / static_cast<std::int64_t>(type.size);
    arguments.emplace_back(first);
    return static_cast<std::uint64_t>(first);
}

Job LoopRunner::jobOf(const Program& program, const std::vector<std::size_t>& range) const {
    if (!_objects.empty())
        return Reduction(program, _directive.kernel()).range(productOf(range));
    Job job(program.kernel(_directive.kernel()));
    return range.size() <= 1   ? job.range(productOf(range))
           : range.size() == 2 ? job.range(range[1], range[0])
                               : job.range(range[2], range[1], range[0]);
}

void LoopRunner::finishReductions(LoopMappings& memory, std::span<const Section> sections) const {
    for (const auto& object : _objects) {
        const std::size_t index = object.first;
        std::vector<std::byte> results(sections[index].bytes().size());
        object.second.readBytes(results);
        memory.change(index, [&](std::span<std::byte> held) { combine(_directive.items[index], held, results); });
    }
}

void LoopRunner::finishCounters(LoopMappings& memory, std::span<const Section> sections, const long long* bounds,
                                const std::vector<std::size_t>& counts) const {
    std::size_t level = 0;
    for (std::size_t i = 0; i < sections.size(); ++i) {
        if (_directive.items[i].role != Role::Counter)
            continue;
        const std::uint64_t last = bounds[3 * level] + (counts.at(level) * bounds[(3 * level) + 2]);
        ++level;
        if (!sections[i].bytes().empty())
            memory.change(i, [&](std::span<std::byte> held) { std::memcpy(held.data(), &last, held.size()); });
    }
}

void LoopRunner::run(Target& target, Mappings& mappings, std::span<const Section> sections, const long long* bounds) {
    std::vector<std::size_t> counts;
    std::vector<Argument> arguments;
    counts.reserve(_directive.loops.size());
    for (const Directive::Loop& loop : _directive.loops) {
        const long long* own = bounds + (3 * counts.size());
        counts.push_back(countOf(loop.test, own[0], own[1], own[2]));
        arguments.insert(arguments.end(), {std::int64_t{own[0]}, std::int64_t{own[2]}, std::uint64_t{counts.back()}});
    }
    const auto moveAlways = [&](Item::Motion motion) {
        for (std::size_t i = 0; i < sections.size(); ++i) {
            const Item& item = _directive.items[i];
            if (item.always && (motion == Item::Motion::To ? item.goesTo() : item.comesBack()))
                mappings.update({.name = item.name, .motion = motion}, sections[i]);
        }
    };
    moveAlways(Item::Motion::To);
    const std::size_t total = productOf(counts);
    if (total == 0)
        return moveAlways(Item::Motion::From);

    LoopMappings memory(mappings, _directive.items, sections);
    std::vector<std::size_t> range = counts;
    std::vector<std::uint64_t> numbers(sections.size());
    for (std::size_t i = 0; i < sections.size(); ++i) {
        const std::span<const std::byte> bytes = sections[i].bytes();
        if (const Item& item = _directive.items[i]; item.role == Role::Value) {
            arguments.emplace_back(typeOf(item.scalar), bytes);
            numbers[i] = protocol::unpacked<std::uint64_t>(sections[i].chars());
        } else if (item.role == Role::Size) {
            arguments.emplace_back(bytes.size());
        } else if (item.role == Role::Pointer || item.role == Role::Copy) {
            const auto [buffer, distance] = memory.bufferOf(i);
            arguments.emplace_back(buffer);
            arguments.emplace_back(distance);
            numbers[i] = static_cast<std::uint64_t>(distance) % Item::vectorBytes;
        } else if (item.role == Role::Reduction) {
            numbers[i] = addObject(i, sections[i], arguments);
        } else if (item.role == Role::Chunk) {
            const long long given = bounds[3 * counts.size()];
            numbers[i] = given > 0 ? std::min<std::uint64_t>(given, total) : total;
            arguments.emplace_back(numbers[i]);
            range = {((total - 1) / numbers[i]) + 1};
        }
    }
    Job job = jobOf(_variants.programFor(sections, numbers), range).balance(target.policy);
    for (std::size_t i = 0; i < arguments.size(); ++i)
        job.arg(i, arguments[i]);
    detail::Internals::state(job).isOpenMpLoop = true;
    const Future future = target.grid.submit(job);
    memory.bringBack();
    finishReductions(memory, sections);
    finishCounters(memory, sections, bounds, counts);
    moveAlways(Item::Motion::From);
    if (target.explains)
        explain(_directive, future.get());
}

} // namespace jcl::offload
