#include <jcl/plan/Mover.h>

#include <algorithm>
#include <utility>

namespace jcl::plan {

using Access = WindowTable::Access;

/// Whether the devices should pass the bytes on. Where most of them have a part that all the others need, they gain
/// nothing by that, since every link is busy already.
bool Mover::spreads(const Window& destination, const IntervalSet& bytes, std::size_t takers) {
    if (takers == 1 || !_peers.any(destination.device))
        return false;
    std::set<DeviceId> makers;
    for (const Interval part : bytes) {
        _table.buffer(destination.buffer).directory.visit(part, [&](Interval, const Directory::Entry& entry) {
            if (!entry.filling && !entry.heldBy(destination.id))
                makers.insert(entry.heldBy(entry.origin) ? _table.at(entry.origin).device : hostDevice);
        });
    }
    return !makers.empty() && (2 * makers.size() < takers || makers.contains(hostDevice));
}

FailurePointer Mover::fetch(Window& destination, const IntervalSet& bytes, Errand errand) {
    constexpr std::uint64_t leastPiece = 256 << 10;
    constexpr std::uint64_t mostPieces = 64;
    errand.takers = spreads(destination, bytes, errand.takers) ? errand.takers : 1;
    const std::uint64_t piece =
        errand.takers > 1 ? std::max(leastPiece, divideUp(bytes.size(), mostPieces)) : UINT64_MAX;
    FailurePointer spoiled;
    for (Interval left : bytes) {
        while (!left.empty()) {
            const Interval next{left.begin, left.begin + std::min(left.size(), piece)};
            std::vector<Move> moves;
            if (FailurePointer failure = route(destination, next, errand, moves))
                spoiled = std::move(failure);
            for (const Move& move : moves)
                carry(move, destination, errand);
            left.begin = next.end;
        }
    }
    return spoiled;
}

FailurePointer Mover::route(Window& destination, Interval bytes, const Errand& errand, std::vector<Move>& moves) {
    const TaskId task = errand.owner.task;
    FailurePointer spoiled;
    _table.buffer(destination.buffer).directory.visit(bytes, [&](Interval run, const Directory::Entry& entry) {
        if (entry.spoiled) {
            spoiled = passedOn(*entry.spoiled, Failure::Cause::Spoiled, task);
        } else if (!entry.heldBy(destination.id)) {
            Window* source =
                entry.filling ? nullptr : &_router.choose(entry, run, destination.device, task, errand.takers > 1);
            if (!moves.empty() && moves.back().source == source && moves.back().filling == entry.filling &&
                moves.back().bytes.end == run.begin)
                moves.back().bytes.end = run.end;
            else
                moves.push_back({source, entry.filling, run});
        }
    });
    return spoiled;
}

void Mover::carry(const Move& move, Window& destination, const Errand& errand) {
    Window* source = move.source;
    if (source == nullptr)
        fill(*move.filling, destination, move.bytes, errand.owner);
    for (const Interval piece : source != nullptr ? asWritten(*source, move.bytes) : std::vector<Interval>()) {
        if (source->device == destination.device) {
            copy(*source, piece, destination, piece.begin, errand.owner);
        } else if (_peers.direct(source->device, destination.device)) {
            pass(*source, destination, piece, errand);
        } else {
            if (source->device != hostDevice)
                download(*source, piece, errand.owner);
            if (destination.device != hostDevice)
                upload(destination, piece, errand);
        }
    }
    if (!destination.scratch)
        _table.buffer(destination.buffer).directory.copied(move.bytes, destination.id);
}

/// A piece for each writer in flight, so that early results travel while later ones are computed, and a writer that
/// fails spoils only its own.
std::vector<Interval> Mover::asWritten(const Window& source, Interval bytes) const {
    std::vector<Interval> pieces;
    InstructionId previous;
    source.uses.visit(bytes, [&](Interval run, const Window::Use& use) {
        const InstructionId writer = _schedule.inFlight(use.writer) ? use.writer : InstructionId();
        if (pieces.empty() || writer != previous)
            pieces.push_back(run);
        pieces.back().end = run.end;
        previous = writer;
    });
    return pieces;
}

void Mover::fill(const std::string& filling, Window& destination, Interval bytes, Owner owner) {
    Fill fill{destination.id, bytes, filling};
    std::ranges::rotate(fill.pattern, fill.pattern.begin() + static_cast<std::ptrdiff_t>(bytes.begin % filling.size()));
    Flight flight{.device = destination.device, .owner = owner};
    if (destination.device == hostDevice) {
        flight.memory = _table.buffer(destination.buffer).memory;
        fill.host = flight.memory.get() + bytes.begin;
    }
    Access(_table, std::move(flight)).writes(destination, bytes).issue(std::move(fill));
}

void Mover::poison(Window& window, Owner owner) {
    std::vector<Interval> stale;
    for (const Interval extent : window.device != hostDevice ? window.extents : IntervalSet()) {
        _table.buffer(window.buffer).directory.visit(extent, [&](Interval run, const Directory::Entry& entry) {
            if (!entry.heldBy(window.id))
                stale.push_back(run);
        });
    }
    const IntervalSet all(std::move(stale));
    for (const Interval run : all.without(std::exchange(window.poisoned, {})))
        fill("\xA5", window, run, owner);
    window.poisoned = all;
}

void Mover::copy(Window& source, Interval bytes, Window& destination, std::uint64_t at, Owner owner, const Box& box) {
    Copy copy{.from = source.id, .to = destination.id, .bytes = bytes, .at = at, .box = box};
    Flight flight{.device = destination.device, .owner = owner};
    if (destination.device == hostDevice) {
        const auto both = std::make_shared<std::array<std::shared_ptr<std::byte>, 2>>(
            std::array{_table.buffer(source.buffer).memory, _table.buffer(destination.buffer).memory});
        copy.source = both->front().get() + bytes.begin;
        copy.host = both->back().get() + at;
        flight.memory = {both, copy.host};
    }
    Access access(_table, std::move(flight));
    if (box.exists() && copy.destination().size() > box.bytes()) // the bytes between the rows stay
        access.reads(destination, copy.destination());
    access.reads(source, bytes).writes(destination, copy.destination()).issue(copy);
}

void Mover::upload(Window& destination, Interval bytes, const Errand& errand) {
    const BufferRecord& buffer = _table.buffer(destination.buffer);
    const InstructionId id = Access(_table, {.kind = Flight::Kind::Upload,
                                             .device = destination.device,
                                             .owner = errand.owner,
                                             .repartitions = errand.repartitions,
                                             .span = bytes,
                                             .memory = buffer.memory})
                                 .reads(*buffer.host, bytes)
                                 .writes(destination, bytes)
                                 .issue(Upload{destination.id, bytes, buffer.memory.get() + bytes.begin});
    if (errand.takers > 1)
        _router.booked(*buffer.host, bytes, destination.device, id, errand.owner.task);
}

void Mover::download(Window& source, Interval bytes, Owner owner) {
    BufferRecord& buffer = _table.buffer(source.buffer);
    Access(_table, {.kind = Flight::Kind::Download,
                    .device = source.device,
                    .owner = owner,
                    .span = bytes,
                    .memory = buffer.memory})
        .reads(source, bytes)
        .writes(*buffer.host, bytes)
        .issue(Download{source.id, bytes, buffer.memory.get() + bytes.begin});
    buffer.directory.copied(bytes, buffer.host->id);
}

void Mover::pass(Window& source, Window& destination, Interval bytes, const Errand& errand) {
    const InstructionId send = Access(_table, {.kind = Flight::Kind::Send,
                                               .device = source.device,
                                               .owner = errand.owner,
                                               .peer = destination.device,
                                               .span = bytes})
                                   .reads(source, bytes)
                                   .issue(Send{source.id, bytes, destination.device});
    const InstructionId receive = Access(_table, {.kind = Flight::Kind::Receive,
                                                  .device = destination.device,
                                                  .owner = errand.owner,
                                                  .partner = send,
                                                  .peer = source.device,
                                                  .repartitions = errand.repartitions,
                                                  .span = bytes})
                                      .writes(destination, bytes)
                                      .issue(Receive{destination.id, bytes, source.device, send});
    if (errand.takers > 1)
        _router.booked(source, bytes, destination.device, receive, errand.owner.task);
}

std::uint64_t Mover::missingBytes(BufferId buffer, DeviceId device, const IntervalSet& bytes) {
    const BufferRecord& record = _table.buffer(buffer);
    const auto found = record.windows.find(device);
    const std::span<Window* const> windows = device == hostDevice            ? std::span(&record.host, 1)
                                             : found != record.windows.end() ? std::span(found->second)
                                                                             : std::span<Window* const>();
    // The runs of other devices may be many, so where most of the buffer is asked for, only its own are looked at.
    Interval within = record.host->bytes;
    if (2 * bytes.size() > within.size() && !record.directory.mayHaveFilling(within)) {
        within = {};
        for (const Window* window : windows)
            within = within.hull(window->bytes);
    }
    std::uint64_t missing = bytes.size();
    for (const Interval part : bytes) {
        record.directory.visit(part.intersection(within), [&](Interval run, const Directory::Entry& entry) {
            if (entry.filling || std::ranges::any_of(windows, [&](const Window* one) { return entry.heldBy(one->id); }))
                missing -= run.size();
        });
    }
    return missing;
}

} // namespace jcl::plan
