#include <jcl/api/Copies.h>

#include <jcl/api/BufferState.h>
#include <jcl/engine/Engine.h>
#include <jcl/system/Memory.h>

#include <fmt/core.h>

namespace jcl {

using detail::Internals;
using detail::RegionCopy;

namespace {

using Extents = std::map<const Internals::BufferState*, std::vector<protocol::Interval>>;

protocol::Interval bytesIn(const Region& region) {
    const std::size_t size = region.buffer().elementType().size;
    return {region.offset() * size, (region.offset() + region.size()) * size};
}

void note(Extents& extents, const Region& region) {
    extents[&Internals::state(region.buffer())].push_back(bytesIn(region));
}

bool staysPut(const RegionCopy& move) {
    return move.from.buffer() == move.to.buffer() && move.from.offset() == move.to.offset();
}

/// Whether the copies must go through temporary buffers, since one stays within a buffer or writes what another reads.
bool needStaging(const std::vector<RegionCopy>& moves) {
    Extents read;
    Extents written;
    for (const RegionCopy& move : moves) {
        if (staysPut(move))
            continue;
        if (move.from.buffer() == move.to.buffer())
            return true;
        note(read, move.from);
        note(written, move.to);
    }
    return std::ranges::any_of(read, [&](const auto& entry) {
        return protocol::IntervalSet(entry.second).overlaps(protocol::IntervalSet(written[entry.first]));
    });
}

void start(const Internals::GridState& grid, const std::vector<RegionCopy>& moves, detail::TaskHandles& handles) {
    protocol::CopyBuffers command;
    for (const auto& [from, to, device] : moves) {
        command.pieces.push_back({Internals::state(from.buffer()).bind(grid), bytesIn(from),
                                  Internals::state(to.buffer()).bind(grid), bytesIn(to).begin, device});
        ++Internals::state(to.buffer()).changes;
    }
    if (!moves.empty())
        handles.push_back(grid.engine->run(std::move(command)));
}

} // namespace

Region::Region(const AnyBuffer& buffer, std::size_t offset, std::size_t count)
    : _buffer(buffer), _offset(offset), _size(count) {
    Internals::state(buffer);
    if (offset > buffer.size() || count > buffer.size() - offset)
        throw ArgumentError(fmt::format("{} elements from element {} on reach past the end of a buffer of {}", count,
                                        offset, buffer.size()));
}

Region detail::partOf(const Region& region, std::size_t offset, std::size_t count) {
    return {region.buffer(), region.offset() + offset, count};
}

bool detail::anyOverlap(const std::vector<Region>& regions) {
    Extents extents;
    std::uint64_t bytes = 0;
    for (const Region& region : regions) {
        note(extents, region);
        bytes += bytesIn(region).size();
    }
    for (const auto& [buffer, parts] : extents)
        bytes -= protocol::IntervalSet(parts).size();
    return bytes > 0;
}

void detail::startCopies(const Internals::GridState& grid, std::vector<RegionCopy> moves, TaskHandles& handles) {
    std::erase_if(moves,
                  [](const RegionCopy& move) { return move.to.size() == 0 || (staysPut(move) && !move.device); });
    const auto together = grid.engine->keepTogether();
    if (needStaging(moves)) {
        std::vector<RegionCopy> first = moves;
        for (std::size_t i = 0; i < moves.size(); ++i)
            first[i].to = moves[i].from = AnyBuffer(moves[i].to.buffer().elementType(), moves[i].to.size());
        start(grid, first, handles);
    }
    start(grid, moves, handles);
}

void copy(const Region& from, const Region& to) {
    using Purpose = protocol::HostAccess::Kind;
    Internals::BufferState& source = Internals::state(from.buffer());
    Internals::BufferState& destination = Internals::state(to.buffer());
    if (source.type != destination.type)
        throw ArgumentError("a copy needs two buffers with the same type of element");
    if (from.size() != to.size())
        throw ArgumentError(fmt::format("{} elements cannot be copied to a region of {}", from.size(), to.size()));
    destination.requireWritable();
    if (const auto grid = (source.grid().engine ? source : destination).grid(); grid.engine) {
        if (destination.belongsElsewhere(*grid.engine))
            throw ArgumentError("a copy needs two buffers of one grid");
        detail::TaskHandles unwanted;
        return detail::startCopies(grid, {{from, to}}, unwanted);
    }
    const std::size_t size = bytesIn(from).size();
    const std::byte* bytes = nullptr;
    source.hostAccess(bytesIn(from).begin, size, Purpose::Read, [&](const std::byte* memory) { bytes = memory; });
    destination.hostAccess(bytesIn(to).begin, size, Purpose::Write,
                           [&](std::byte* memory) { system::copyMemory(memory, {bytes, size}); });
}

} // namespace jcl
