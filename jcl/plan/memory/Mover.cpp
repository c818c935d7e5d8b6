#include <jcl/plan/memory/Mover.h>

#include <algorithm>
#include <span>
#include <utility>

namespace jcl::plan {

using InstructionBuilder = WindowTable::InstructionBuilder;

namespace {

/// Calls `visitor(Strided)` for the pieces in which the bytes should move. Rows are packed unless they are few or long.
template <class Visitor> void visitMovable(const Strided& bytes, Visitor visitor) {
    constexpr std::uint64_t fewRows = 8;
    constexpr std::uint64_t longRow = 256 << 10;
    constexpr std::uint64_t mostPitch = 1 << 30;   // GPUs count it in 32 bits
    constexpr std::uint64_t mostPacked = 16 << 20; // the client packs each piece into memory of its own
    const bool packs = bytes.count > fewRows && bytes.length < longRow && bytes.pitch <= mostPitch;
    const std::uint64_t rows = packs ? mostPacked / bytes.length : 1;
    for (std::uint64_t row = 0; row < bytes.count; row += rows)
        visitor(Strided(bytes.row(row), bytes.pitch, std::min(rows, bytes.count - row)));
}

} // namespace

/// Whether the receivers should pass the bytes on to each other. That gains nothing if most of them wrote a part that
/// all the others need, since every link is then busy already.
bool Mover::spreads(const Window& destination, const StridedSet& bytes, std::size_t receivers) {
    if (receivers == 1 || !_peers.any(destination.location))
        return false;
    std::set<Location> makers;
    for (const Strided& part : bytes) {
        _windows.buffer(destination.buffer).directory.visit(part, [&](const Strided&, const Directory::Entry& entry) {
            if (!entry.fillPattern && !entry.heldBy(destination.id))
                makers.insert(entry.heldBy(entry.origin) ? _windows.at(entry.origin).location : Location::client());
        });
    }
    return !makers.empty() && (2 * makers.size() < receivers || makers.contains(Location::client()));
}

FailurePointer Mover::fetch(Window& destination, const StridedSet& bytes, FetchReason reason) {
    constexpr std::uint64_t leastPiece = 256 << 10;
    constexpr std::uint64_t mostPieces = 64; // in which data for many receivers is pipelined
    reason.receivers = spreads(destination, bytes, reason.receivers) ? reason.receivers : 1;
    const std::uint64_t piece =
        reason.receivers > 1 ? std::max(leastPiece, divideUp(bytes.size(), mostPieces)) : UINT64_MAX;
    FailurePointer spoiled;
    std::vector<Move> moves;
    reason.owner.buffer = reason.owner.buffer != BufferId() ? reason.owner.buffer : destination.buffer;
    const auto carryAll = [&] {
        for (const Move& move : moves)
            carry(move, destination, reason);
        moves.clear();
    };
    for (const Strided& part : bytes) {
        for (Interval left{0, part.size()}; !left.empty();) {
            const Interval next{left.begin, left.begin + std::min(left.size(), piece)};
            part.visitWithin(part.hullOf(next), [&](const Strided& some) {
                if (FailurePointer failure = findSources(destination, some, reason, moves))
                    spoiled = std::move(failure);
            });
            if (reason.receivers > 1) // the router's next choice depends on what is booked
                carryAll();
            left.begin = next.end;
        }
    }
    carryAll();
    return spoiled;
}

FailurePointer Mover::findSources(Window& destination, const Strided& bytes, const FetchReason& reason,
                                  std::vector<Move>& moves) {
    constexpr std::size_t alternating = 4; // sources whose runs may take turns, and still be seen as rows
    const TaskId task = reason.owner.task;
    FailurePointer spoiled;
    _windows.buffer(destination.buffer).directory.visit(bytes, [&](const Strided& run, const Directory::Entry& entry) {
        if (entry.spoiled)
            spoiled = passedOn(*entry.spoiled, Failure::Cause::Spoiled, task);
        if (entry.spoiled || entry.heldBy(destination.id))
            return;
        Window* source =
            entry.fillPattern ? nullptr : &_router.choose(entry, run, destination.location, task, reason.receivers > 1);
        const auto recent = std::span(moves).last(std::min(moves.size(), alternating));
        const auto alike = std::find_if(recent.rbegin(), recent.rend(), [&](const Move& move) {
            return move.source == source && (source != nullptr || *move.fillPattern == *entry.fillPattern);
        });
        if (alike == recent.rend() || !alike->bytes.append(run))
            moves.push_back({source, entry.fillPattern, run});
    });
    return spoiled;
}

void Mover::carry(const Move& move, Window& destination, const FetchReason& reason) {
    if (move.source == nullptr) {
        visitMovable(move.bytes,
                     [&](const Strided& rows) { fill(*move.fillPattern, destination, rows, reason.owner); });
    } else {
        for (const Strided& piece : asWritten(*move.source, move.bytes))
            visitMovable(piece, [&](const Strided& rows) { transfer(*move.source, destination, rows, reason); });
    }
    if (!destination.scratch)
        _windows.buffer(destination.buffer).directory.copied(move.bytes, destination.id);
}

void Mover::transfer(Window& source, Window& destination, const Strided& bytes, const FetchReason& reason) {
    if (source.location == destination.location)
        return copy(source, bytes, destination, bytes, reason.owner);
    if (_peers.direct(source.location, destination.location))
        return pass(source, bytes, destination, bytes, reason);
    if (!source.location.isClient())
        download(source, bytes, reason.owner);
    if (!destination.location.isClient())
        upload(destination, bytes, reason);
}

/// Cuts the bytes into a piece for each pending writer, so that early results travel while later ones are computed, and
/// a writer that fails spoils only its own piece.
std::vector<Strided> Mover::asWritten(const Window& source, const Strided& bytes) const {
    std::vector<Strided> pieces;
    InstructionId previous;
    bool differ = false;
    source.uses.visit(bytes, [&](const Strided& run, const Uses::Use& use) {
        const InstructionId writer = _schedule.isPending(use.writer) ? use.writer : InstructionId();
        differ = differ || (!pieces.empty() && writer != previous);
        if (pieces.empty() || writer != previous || !pieces.back().append(run))
            pieces.push_back(run);
        previous = writer;
    });
    if (!differ)
        pieces.assign(1, bytes);
    return pieces;
}

void Mover::fill(const std::string& fillPattern, Window& destination, const Strided& bytes, Owner owner) {
    if (!bytes.isPlain() && (bytes.length % fillPattern.size() != 0 || bytes.pitch % fillPattern.size() != 0)) {
        for (std::uint64_t row = 0; row < bytes.count; ++row)
            fill(fillPattern, destination, bytes.row(row), owner);
        return;
    }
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
        _windows.buffer(window.buffer).directory.visitInOrder(extent, [&](Interval run, const Directory::Entry& entry) {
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

void Mover::copy(Window& source, const Strided& from, Window& destination, const Strided& to, Owner owner) {
    PendingInstruction pending{.location = destination.location, .owner = owner};
    Copy copy = copyFor(source, from.hull(), destination, to.begin, pending);
    if (const Strided& rows = from.isPlain() ? to : from; !rows.isPlain()) {
        const auto pitchesOf = [&](const Strided& side) {
            const std::uint64_t pitch = side.isPlain() ? rows.length : side.pitch;
            return Box::Pitches{pitch, pitch * rows.count};
        };
        copy.box = {{rows.length, rows.count, 1}, pitchesOf(from), pitchesOf(to)};
    }
    InstructionBuilder(_windows, std::move(pending)).reads(source, from).writes(destination, to).issue(copy);
}

InstructionId Mover::uploadFrom(Window& host, Interval packed, Window& destination, const Strided& bytes,
                                const FetchReason& reason) {
    const std::shared_ptr<std::byte>& memory = _windows.buffer(host.buffer).memory;
    return InstructionBuilder(_windows, {.kind = PendingInstruction::Kind::Upload,
                                         .location = destination.location,
                                         .owner = reason.owner,
                                         .repartitions = reason.repartitions,
                                         .span = packed,
                                         .memory = memory})
        .reads(host, packed)
        .writes(destination, bytes)
        .issue(Upload{destination.id, bytes, memory.get() + packed.begin});
}

void Mover::downloadTo(Window& source, const Strided& bytes, Window& host, Interval packed, Owner owner) {
    const std::shared_ptr<std::byte>& memory = _windows.buffer(host.buffer).memory;
    InstructionBuilder(_windows, {.kind = PendingInstruction::Kind::Download,
                                  .location = source.location,
                                  .owner = owner,
                                  .span = packed,
                                  .memory = memory})
        .reads(source, bytes)
        .writes(host, packed)
        .issue(Download{source.id, bytes, memory.get() + packed.begin});
}

void Mover::upload(Window& destination, const Strided& bytes, const FetchReason& reason) {
    Window& host = *_windows.buffer(destination.buffer).host;
    const BufferRecord& from = _windows.buffer(bytes.isPlain() ? destination.buffer : _windows.addOwn(bytes.size()));
    const Interval packed = bytes.isPlain() ? bytes.row(0) : from.host->bytes;
    if (!bytes.isPlain())
        copy(host, bytes, *from.host, packed, reason.owner);
    const InstructionId id = uploadFrom(*from.host, packed, destination, bytes, reason);
    if (!bytes.isPlain())
        _windows.dropBuffer(from.host->buffer);
    if (reason.receivers > 1)
        _router.booked(host, bytes, destination.location.device(), id, reason.owner.task);
}

void Mover::download(Window& source, const Strided& bytes, Owner owner) {
    BufferRecord& buffer = _windows.buffer(source.buffer);
    const BufferRecord& to = bytes.isPlain() ? buffer : _windows.buffer(_windows.addOwn(bytes.size()));
    const Interval packed = bytes.isPlain() ? bytes.row(0) : to.host->bytes;
    downloadTo(source, bytes, *to.host, packed, owner);
    if (!bytes.isPlain()) {
        copy(*to.host, packed, *buffer.host, bytes, owner);
        _windows.dropBuffer(to.host->buffer);
    }
    buffer.directory.copied(bytes, buffer.host->id);
}

void Mover::pass(Window& source, const Strided& from, Window& destination, const Strided& to,
                 const FetchReason& reason) {
    const InstructionId send = InstructionBuilder(_windows, {.kind = PendingInstruction::Kind::Send,
                                                             .location = source.location,
                                                             .owner = reason.owner,
                                                             .peer = destination.location,
                                                             .span = {0, from.size()}})
                                   .reads(source, from)
                                   .issue(Send{source.id, from, destination.location.device()});
    const InstructionId receive = InstructionBuilder(_windows, {.kind = PendingInstruction::Kind::Receive,
                                                                .location = destination.location,
                                                                .owner = reason.owner,
                                                                .partner = send,
                                                                .peer = source.location,
                                                                .repartitions = reason.repartitions,
                                                                .span = {0, to.size()}})
                                      .writes(destination, to)
                                      .issue(Receive{destination.id, to, source.location.device(), send});
    if (reason.receivers > 1)
        _router.booked(source, from, destination.location.device(), receive, reason.owner.task);
}

} // namespace jcl::plan
