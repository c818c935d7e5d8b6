#include <jcl/plan/memory/Mover.h>

#include <algorithm>
#include <utility>

namespace jcl::plan {

using InstructionBuilder = WindowTable::InstructionBuilder;

/// Whether the receivers should pass the bytes on to each other. That gains nothing if most of them wrote a part that
/// all the others need, since every link is then busy already.
bool Mover::spreads(const Window& destination, const IntervalSet& bytes, std::size_t receivers) {
    if (receivers == 1 || !_peers.any(destination.location))
        return false;
    std::set<Location> makers;
    for (const Interval part : bytes) {
        _windows.buffer(destination.buffer).directory.visit(part, [&](Interval, const Directory::Entry& entry) {
            if (!entry.fillPattern && !entry.heldBy(destination.id))
                makers.insert(entry.heldBy(entry.origin) ? _windows.at(entry.origin).location : Location::client());
        });
    }
    return !makers.empty() && (2 * makers.size() < receivers || makers.contains(Location::client()));
}

FailurePointer Mover::fetch(Window& destination, const IntervalSet& bytes, FetchReason reason) {
    constexpr std::uint64_t leastPiece = 256 << 10;
    constexpr std::uint64_t mostPieces = 64; // in which data for many receivers is pipelined
    reason.receivers = spreads(destination, bytes, reason.receivers) ? reason.receivers : 1;
    const std::uint64_t piece =
        reason.receivers > 1 ? std::max(leastPiece, divideUp(bytes.size(), mostPieces)) : UINT64_MAX;
    FailurePointer spoiled;
    for (Interval left : bytes) {
        while (!left.empty()) {
            const Interval next{left.begin, left.begin + std::min(left.size(), piece)};
            std::vector<Move> moves;
            if (FailurePointer failure = findSources(destination, next, reason, moves))
                spoiled = std::move(failure);
            for (const Move& move : moves)
                carry(move, destination, reason);
            left.begin = next.end;
        }
    }
    return spoiled;
}

FailurePointer Mover::findSources(Window& destination, Interval bytes, const FetchReason& reason,
                                  std::vector<Move>& moves) {
    const TaskId task = reason.owner.task;
    FailurePointer spoiled;
    _windows.buffer(destination.buffer).directory.visit(bytes, [&](Interval run, const Directory::Entry& entry) {
        if (entry.spoiled) {
            spoiled = passedOn(*entry.spoiled, Failure::Cause::Spoiled, task);
        } else if (!entry.heldBy(destination.id)) {
            Window* source = entry.fillPattern
                                 ? nullptr
                                 : &_router.choose(entry, run, destination.location, task, reason.receivers > 1);
            if (!moves.empty() && moves.back().source == source && moves.back().fillPattern == entry.fillPattern &&
                moves.back().bytes.end == run.begin)
                moves.back().bytes.end = run.end;
            else
                moves.push_back({source, entry.fillPattern, run});
        }
    });
    return spoiled;
}

void Mover::carry(const Move& move, Window& destination, const FetchReason& reason) {
    Window* source = move.source;
    if (source == nullptr)
        fill(*move.fillPattern, destination, move.bytes, reason.owner);
    for (const Interval piece : source != nullptr ? asWritten(*source, move.bytes) : std::vector<Interval>()) {
        if (source->location == destination.location) {
            copy(*source, piece, destination, piece.begin, reason.owner);
        } else if (_peers.direct(source->location, destination.location)) {
            pass(*source, destination, piece, reason);
        } else {
            if (!source->location.isClient())
                download(*source, piece, reason.owner);
            if (!destination.location.isClient())
                upload(destination, piece, reason);
        }
    }
    if (!destination.scratch)
        _windows.buffer(destination.buffer).directory.copied(move.bytes, destination.id);
}

/// Cuts the bytes into a piece for each pending writer, so that early results travel while later ones are computed, and
/// a writer that fails spoils only its own piece.
std::vector<Interval> Mover::asWritten(const Window& source, Interval bytes) const {
    std::vector<Interval> pieces;
    InstructionId previous;
    source.uses.visit(bytes, [&](Interval run, const Uses::Use& use) {
        const InstructionId writer = _schedule.isPending(use.writer) ? use.writer : InstructionId();
        if (pieces.empty() || writer != previous)
            pieces.push_back(run);
        pieces.back().end = run.end;
        previous = writer;
    });
    return pieces;
}

void Mover::fill(const std::string& fillPattern, Window& destination, Interval bytes, Owner owner) {
    Fill fill{destination.id, bytes, fillPattern};
    std::ranges::rotate(fill.pattern,
                        fill.pattern.begin() + static_cast<std::ptrdiff_t>(bytes.begin % fillPattern.size()));
    PendingInstruction pending{.location = destination.location, .owner = owner};
    if (destination.location.isClient()) {
        pending.memory = _windows.buffer(destination.buffer).memory;
        fill.host = pending.memory.get() + bytes.begin;
    }
    InstructionBuilder(_windows, std::move(pending)).writes(destination, bytes).issue(std::move(fill));
}

void Mover::poison(Window& window, Owner owner) {
    std::vector<Interval> stale;
    for (const Interval extent : !window.location.isClient() ? window.extents : IntervalSet()) {
        _windows.buffer(window.buffer).directory.visit(extent, [&](Interval run, const Directory::Entry& entry) {
            if (!entry.heldBy(window.id))
                stale.push_back(run);
        });
    }
    const IntervalSet all(std::move(stale));
    for (const Interval run : all.without(std::exchange(window.poisoned, {})))
        fill("\xA5", window, run, owner);
    window.poisoned = all;
}

/// A copy in the client gets its addresses, whose memory `pending` then keeps alive.
Copy Mover::copyFor(const Window& source, Interval bytes, const Window& destination, std::uint64_t at,
                    PendingInstruction& pending) {
    Copy copy{.from = source.id, .to = destination.id, .bytes = bytes, .at = at};
    if (destination.location.isClient()) {
        const auto both = std::make_shared<std::array<std::shared_ptr<std::byte>, 2>>(
            std::array{_windows.buffer(source.buffer).memory, _windows.buffer(destination.buffer).memory});
        copy.source = both->front().get() + bytes.begin;
        copy.host = both->back().get() + at;
        pending.memory = {both, copy.host};
    }
    return copy;
}

void Mover::compare(Window& source, Interval bytes, Window& expected, Owner owner) {
    PendingInstruction pending{.owner = owner};
    Copy copy = copyFor(source, bytes, expected, 0, pending);
    copy.compares = true;
    InstructionBuilder(_windows, std::move(pending)).reads(source, bytes).reads(expected, expected.bytes).issue(copy);
}

void Mover::copy(Window& source, Interval bytes, Window& destination, std::uint64_t at, Owner owner, const Box& box) {
    PendingInstruction pending{.location = destination.location, .owner = owner};
    Copy copy = copyFor(source, bytes, destination, at, pending);
    copy.box = box;
    InstructionBuilder access(_windows, std::move(pending));
    if (box.exists() && copy.destination().size() > box.bytes()) // the bytes between the rows stay
        access.reads(destination, copy.destination());
    access.reads(source, bytes).writes(destination, copy.destination()).issue(copy);
}

void Mover::upload(Window& destination, Interval bytes, const FetchReason& reason) {
    const BufferRecord& buffer = _windows.buffer(destination.buffer);
    const InstructionId id = InstructionBuilder(_windows, {.kind = PendingInstruction::Kind::Upload,
                                                           .location = destination.location,
                                                           .owner = reason.owner,
                                                           .repartitions = reason.repartitions,
                                                           .span = bytes,
                                                           .memory = buffer.memory})
                                 .reads(*buffer.host, bytes)
                                 .writes(destination, bytes)
                                 .issue(Upload{destination.id, bytes, buffer.memory.get() + bytes.begin});
    if (reason.receivers > 1)
        _router.booked(*buffer.host, bytes, destination.location.device(), id, reason.owner.task);
}

void Mover::download(Window& source, Interval bytes, Owner owner) {
    BufferRecord& buffer = _windows.buffer(source.buffer);
    InstructionBuilder(_windows, {.kind = PendingInstruction::Kind::Download,
                                  .location = source.location,
                                  .owner = owner,
                                  .span = bytes,
                                  .memory = buffer.memory})
        .reads(source, bytes)
        .writes(*buffer.host, bytes)
        .issue(Download{source.id, bytes, buffer.memory.get() + bytes.begin});
    buffer.directory.copied(bytes, buffer.host->id);
}

void Mover::pass(Window& source, Window& destination, Interval bytes, const FetchReason& reason) {
    const InstructionId send = InstructionBuilder(_windows, {.kind = PendingInstruction::Kind::Send,
                                                             .location = source.location,
                                                             .owner = reason.owner,
                                                             .peer = destination.location,
                                                             .span = bytes})
                                   .reads(source, bytes)
                                   .issue(Send{source.id, bytes, destination.location.device()});
    const InstructionId receive = InstructionBuilder(_windows, {.kind = PendingInstruction::Kind::Receive,
                                                                .location = destination.location,
                                                                .owner = reason.owner,
                                                                .partner = send,
                                                                .peer = source.location,
                                                                .repartitions = reason.repartitions,
                                                                .span = bytes})
                                      .writes(destination, bytes)
                                      .issue(Receive{destination.id, bytes, source.location.device(), send});
    if (reason.receivers > 1)
        _router.booked(source, bytes, destination.location.device(), receive, reason.owner.task);
}

} // namespace jcl::plan
