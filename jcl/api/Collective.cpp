#include <jcl/api/Collective.h>

#include <jcl/api/GridProgram.h>
#include <jcl/api/Values.h>
#include <jcl/engine/Engine.h>
#include <jcl/source/Operators.h>
#include <kernels/Embedded.h>

#include <fmt/core.h>

#include <bit>

namespace jcl::detail {
namespace {

/// The elements of `count` blocks from `first` on, wrapping around after the last block.
std::array<protocol::Interval, 2> elementsOf(const Collective::Cuts& cuts, std::size_t first, std::size_t count) {
    const std::size_t ranks = cuts.size() - 1;
    const std::size_t end = first + count;
    return {{{cuts[first], cuts[std::min(end, ranks)]}, {0, cuts[end - std::min(end, ranks)]}}};
}

Kernel combiner(ElementType type, Operator op) {
    return Program::fromSource(fmt::format("{}{}", kernels::source("operators"), kernels::source("combine")),
                               fmt::format("-DTYPE={} -DCOMBINE={}", nameOf(type), source::macroFor(op, type.scalar)))
        .kernel("combine");
}

} // namespace

Collective::Collective(Grid grid, std::vector<Device> devices)
    : _grid(std::move(grid)), _devices(std::move(devices)), _together(Internals::state(_grid).engine->keepTogether()) {
    if (Internals::state(_grid).engine->recovers()) // other devices take over the ranks of lost ones
        return;
    const std::vector<plan::Member> members = Internals::state(_grid).engine->members();
    for (const Device& device : _devices) {
        if (const plan::Member& member = members[Internals::state(device).id.value]; !member.isPresent())
            throw ConnectionError(
                fmt::format("a device of the team is lost: {}: {}", member.info.label(), member.whyAbsent));
    }
}

Collective::Cuts Collective::blocksOf(std::size_t size) const {
    Cuts cuts;
    while (cuts.size() <= _devices.size())
        cuts.push_back(cuts.size() * size);
    return cuts;
}

Collective::Cuts Collective::sharesOf(const Region& region) const {
    constexpr std::size_t leastBytes = 64 << 10;
    const std::size_t least = plan::divideUp(leastBytes, region.buffer().elementType().size);
    Cuts cuts = blocksOf(std::max(least, plan::divideUp(region.size(), _devices.size())));
    for (std::size_t& cut : cuts)
        cut = std::min(cut, region.size());
    return cuts;
}

void Collective::copy(const Region& from, const Region& to, std::size_t rank) {
    _moves.push_back({from, to, Internals::state(_devices[rank]).id});
}

void Collective::flush() {
    startCopies(Internals::state(_grid), std::exchange(_moves, {}), _handles);
}

void Collective::spread(const std::vector<Region>& regions, const Cuts& cuts) {
    const std::size_t ranks = _devices.size();
    for (std::size_t distance = 1; distance < ranks; distance *= 2) {
        flush();
        for (std::size_t rank = 0; rank < ranks; ++rank) {
            const std::size_t other = (rank + distance) % ranks;
            for (const protocol::Interval part : elementsOf(cuts, other, std::min(distance, ranks - distance)))
                copy(partOf(regions[other], part.begin, part.size()), partOf(regions[rank], part.begin, part.size()),
                     rank);
        }
    }
}

std::vector<Region> Collective::accumulators(const std::vector<Region>& sources, Operator op) {
    const ElementType type = sources.front().buffer().elementType();
    _kernel = combiner(type, op);
    std::vector<protocol::DeviceId> ids;
    std::vector<Region> copies;
    for (const Region& source : sources) {
        ids.push_back(Internals::state(_devices[copies.size()]).id);
        copies.emplace_back(AnyBuffer(type, source.size()));
        copy(source, copies.back(), copies.size() - 1);
    }
    if (const Internals::GridState& grid = Internals::state(_grid); sources.size() > 1) // build on all devices at once
        grid.engine->build(grid.programs->find(_kernel.program(), grid)->source, _kernel.name(), ids);
    flush();
    return copies;
}

void Collective::combine(const Region& into, const Region& from, protocol::Interval elements, std::size_t rank) {
    if (elements.empty())
        return;
    const Future future = _grid.submit(Job(_kernel)
                                           .range(elements.size())
                                           .offset(elements.begin)
                                           .args(inOut(into.buffer(), slice()), in(from.buffer(), slice()))
                                           .on(_devices[rank])
                                           .balance(even()));
    _handles.push_back(Internals::state(future).handles.front());
}

std::vector<Region> Collective::combineBlocks(const std::vector<Region>& sources, const Cuts& cuts, Operator op) {
    const std::size_t ranks = _devices.size();
    std::vector<Region> sums = accumulators(sources, op);
    for (std::size_t distance = std::bit_ceil(ranks) / 2; distance > 0; distance /= 2) { // `spread` in reverse
        for (std::size_t rank = 0; rank < ranks; ++rank) {
            for (const protocol::Interval part : elementsOf(cuts, rank, std::min(distance, ranks - distance)))
                combine(sums[rank], sums[(rank + ranks - distance) % ranks], part, rank);
        }
    }
    return sums;
}

std::vector<Region> Collective::combinePrefixes(const std::vector<Region>& sources, Operator op) {
    std::vector<Region> sums = accumulators(sources, op);
    for (std::size_t distance = 1; distance < sums.size(); distance *= 2) {
        for (std::size_t rank = sums.size() - 1; rank >= distance; --rank) // each is read before it changes
            combine(sums[rank], sums[rank - distance], {0, sums[rank].size()}, rank);
    }
    return sums;
}

Future Collective::finish() {
    flush();
    const Internals::GridState& grid = Internals::state(_grid);
    return Internals::make<Future>({grid.engine, std::move(_handles), grid.devices});
}

} // namespace jcl::detail
