#include <jcl/plan/Mover.h>

#include <algorithm>

namespace jcl::plan {

FailurePointer Mover::fetch(Window& destination, Interval bytes, Owner owner) {
    struct Move {
        Window* source; // null for zeros
        Interval bytes;
    };
    std::vector<Move> moves;
    FailurePointer spoiled;
    _table.buffer(destination.buffer).directory.visit(bytes, [&](Interval run, const Directory::Entry& entry) {
        if (entry.spoiled) {
            spoiled = makeFailure(Failure::Cause::Spoiled, entry.spoiled->message, owner.task);
        } else if (!entry.heldBy(destination.id)) {
            Window* source = nearest(entry, destination);
            if (!moves.empty() && moves.back().source == source && moves.back().bytes.end == run.begin)
                moves.back().bytes.end = run.end;
            else
                moves.push_back({source, run});
        }
    });
    for (const Move& move : moves)
        transfer(move.source, destination, move.bytes, owner);
    return spoiled;
}

Window* Mover::nearest(const Directory::Entry& entry, const Window& destination) {
    if (entry.zeros && destination.device != hostDevice)
        return nullptr;
    const auto distance = [&](WindowId holder) {
        const DeviceId device = _table.at(holder).device;
        if (device == destination.device)
            return 0;
        return device == hostDevice ? 1 : 2;
    };
    return &_table.at(*std::ranges::min_element(entry.holders, {}, distance));
}

void Mover::transfer(Window* source, Window& destination, Interval bytes, Owner owner) {
    using Access = WindowTable::Access;
    BufferRecord& buffer = _table.buffer(destination.buffer);
    Flight flight{.device = destination.device, .owner = owner, .span = bytes};
    if (source == nullptr) {
        Access(_table, std::move(flight)).writes(destination, bytes).issue(Clear{destination.id, bytes});
    } else if (source->device == destination.device) {
        Access(_table, std::move(flight))
            .reads(*source, bytes)
            .writes(destination, bytes)
            .issue(Copy{source->id, destination.id, bytes});
    } else {
        if (source != buffer.host)
            download(*source, bytes, owner);
        if (&destination == buffer.host)
            return;
        flight.kind = Flight::Kind::Upload;
        flight.memory = buffer.memory;
        Access(_table, std::move(flight))
            .reads(*buffer.host, bytes)
            .writes(destination, bytes)
            .issue(Upload{destination.id, bytes, buffer.memory.get() + bytes.begin});
    }
    if (!destination.scratch)
        buffer.directory.copied(bytes, destination.id);
}

void Mover::download(Window& source, Interval bytes, Owner owner) {
    // One for each writer in flight, so that early results travel while later ones are computed.
    std::vector<Interval> pieces;
    InstructionId previous;
    source.uses.visit(bytes, [&](Interval run, const Window::Use& use) {
        const InstructionId writer = _schedule.inFlight(use.writer) ? use.writer : InstructionId();
        if (pieces.empty() || writer != previous)
            pieces.push_back(run);
        pieces.back().end = run.end;
        previous = writer;
    });
    BufferRecord& buffer = _table.buffer(source.buffer);
    for (const Interval piece : pieces) {
        WindowTable::Access(_table, {.kind = Flight::Kind::Download,
                                     .device = source.device,
                                     .owner = owner,
                                     .span = piece,
                                     .memory = buffer.memory})
            .reads(source, piece)
            .writes(*buffer.host, piece)
            .issue(Download{source.id, piece, buffer.memory.get() + piece.begin});
    }
    buffer.directory.copied(bytes, buffer.host->id);
}

std::uint64_t Mover::missingBytes(BufferId buffer, DeviceId device, Interval bytes) {
    std::uint64_t missing = 0;
    const auto there = [&](WindowId holder) { return _table.at(holder).device == device; };
    _table.buffer(buffer).directory.visit(bytes, [&](Interval run, const Directory::Entry& entry) {
        if (!entry.zeros && std::ranges::none_of(entry.holders, there))
            missing += run.size();
    });
    return missing;
}

} // namespace jcl::plan
