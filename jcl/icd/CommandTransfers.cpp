#include <jcl/icd/CommandTransfers.h>

#include <jcl/icd/Session.h>
#include <jcl/system/Memory.h>

namespace jcl::icd {
namespace {

using protocol::Interval;
using AccessKind = protocol::HostAccess::Kind;

/// Divides a transfer, so that one piece is copied in the client while another travels.
std::vector<Interval> piecesOf(Interval bytes) {
    const std::uint64_t size = std::max<std::uint64_t>(16 << 20, (bytes.size() / 64) & ~std::uint64_t{4095});
    std::vector<Interval> pieces;
    for (std::uint64_t begin = bytes.begin; begin < bytes.end; begin += size)
        pieces.push_back({begin, std::min(begin + size, bytes.end)});
    return pieces;
}

void copyUnlessSame(std::byte* destination, const std::byte* source, std::size_t size) {
    if (destination != source) // as with a buffer's own host pointer
        system::copyMemory(destination, {source, size});
}

/// False if the buffer's memory is lent, or if `host` is the client's own copy of its byte `first`.
bool isSeparate(const Storage& storage, std::uint64_t first, const std::byte* host) {
    return !storage.isLent() && host != storage.memory.get() + first;
}

/// A host access that calls `work` with the address of the bytes in the client's copy.
template <class Work> auto accessLater(const Storage& storage, Interval bytes, AccessKind kind, Work work) {
    return theEngine().accessLater(storage.id(), bytes, kind,
                                   [memory = storage.memory, bytes, work] { work(memory.get() + bytes.begin); });
}

} // namespace

/// The application's memory is the home of a buffer for as long as the copy takes.
bool CommandTransfers::transfersDirectly(const Storage& storage, Interval bytes, const std::byte* host, bool writes) {
    constexpr std::uint64_t leastBytes = 1 << 20; // fewer are copied sooner than the planner could add a buffer
    if (!_direct || bytes.size() < leastBytes || !isSeparate(storage, bytes.begin, host))
        return false;
    const protocol::BufferId borrowed =
        theEngine().addBuffer({std::shared_ptr<void>(), const_cast<std::byte*>(host)}, bytes.size(), {});
    using Piece = protocol::CopyBuffers::Piece;
    Piece piece = writes ? Piece{borrowed, {0, bytes.size()}, storage.id(), bytes.begin, _device}
                         : Piece{storage.id(), bytes, borrowed};
    piece.direct = true;
    _handles.push_back(theEngine().run(protocol::CopyBuffers{{}, {piece}}));
    theEngine().dropBuffer(borrowed);
    return true;
}

void CommandTransfers::read(const Storage& storage, const Rect& rows, std::byte* host, Box::Pitches pitches) {
    if (rows.hasGaps()) { // only the rows travel
        const Storage gathered(rows.bytes());
        copy(storage, rows, gathered, rows.packedAt(0));
        return read(gathered, rows.packedAt(0), host, pitches);
    }
    const auto take = [&](Interval bytes, auto work) {
        _handles.push_back(accessLater(storage, bytes, AccessKind::Read, work));
    };
    if (Rect{rows.size, 0, pitches}.hasGaps())
        return take(rows.hull(),
                    [box = Box{rows.size, rows.pitches, pitches}, host](const std::byte* own) { box.copy(own, host); });
    if (transfersDirectly(storage, rows.hull(), host, false))
        return;
    for (const Interval piece : piecesOf(rows.hull()))
        take(piece, [place = host + (piece.begin - rows.first), piece,
                     lent = storage.isOriginal(host, rows.first)](const std::byte* own) {
            if (lent)
                system::copyChanges(place, {own, piece.size()});
            else
                copyUnlessSame(place, own, piece.size());
        });
}

void CommandTransfers::write(const Storage& storage, const Rect& rows, const std::byte* host, Box::Pitches pitches) {
    if (rows.hasGaps()) {
        const Storage gathered(rows.bytes());
        const Box box{rows.size, pitches, Box{rows.size}.packed()};
        _handles.push_back(accessLater(gathered, {0, gathered.size}, AccessKind::Write,
                                       [box, host](std::byte* own) { box.copy(host, own); }));
        return copy(gathered, rows.packedAt(0), storage, rows);
    }
    const auto give = [&](Interval bytes, auto work) {
        _handles.push_back(accessLater(storage, bytes, AccessKind::Write, work));
        if (bytes.size() > protocol::maxInlineBytes) // fewer bytes travel with the kernel that needs them
            moveToDevice(storage, bytes);
    };
    if (Rect{rows.size, 0, pitches}.hasGaps())
        return give(rows.hull(),
                    [box = Box{rows.size, pitches, rows.pitches}, host](std::byte* own) { box.copy(host, own); });
    const std::string pattern = isSeparate(storage, rows.first, host) ? fillPatternFor({host, rows.bytes()}) : "";
    if (!pattern.empty())
        return fill(storage, rows, pattern);
    if (transfersDirectly(storage, rows.hull(), host, true))
        return;
    for (const Interval piece : piecesOf(rows.hull()))
        give(piece, [place = host + (piece.begin - rows.first), piece](std::byte* own) {
            copyUnlessSame(own, place, piece.size());
        });
}

std::optional<protocol::DeviceId> CommandTransfers::placeFor(const Storage& storage) const {
    const protocol::Location user = storage.lastUser;
    return user.isClient() || (user.device() != _device && !theEngine().lossOf(user.device()).empty()) ? _device
                                                                                                       : user.device();
}

void CommandTransfers::copy(const Storage& from, const Rect& source, const Storage& to, const Rect& target) {
    if (&from != &to && !source.hasGaps() && !target.hasGaps()) {
        _handles.push_back(theEngine().run(
            protocol::CopyBuffers{{}, {{from.id(), source.hull(), to.id(), target.first, placeFor(to)}}}));
    } else if (&from == &to && source.hull().overlaps(target.hull())) { // drivers refuse some rows that interleave
        const Storage between(source.bytes());
        copy(from, source, between, source.packedAt(0));
        copy(between, source.packedAt(0), to, target);
    } else {
        const auto device = placeFor(source.hull().size() > target.hull().size() ? from : to);
        _handles.push_back(theEngine().run(protocol::CopyBox{{},
                                                             from.id(),
                                                             source.first,
                                                             to.id(),
                                                             target.first,
                                                             {source.size, source.pitches, target.pitches},
                                                             device}));
    }
}

void CommandTransfers::fill(const Storage& storage, const Rect& rows, const std::string& pattern) {
    if (!rows.hasGaps())
        return _handles.push_back(theEngine().run(protocol::FillBuffer{{}, storage.id(), rows.hull(), pattern}));
    const Storage filled(rows.bytes());
    fill(filled, rows.packedAt(0), pattern);
    copy(filled, rows.packedAt(0), storage, rows);
}

void CommandTransfers::moveToDevice(const Storage& storage, Interval bytes) {
    if (_device)
        _handles.push_back(
            theEngine().run(protocol::CopyBuffers{{}, {{storage.id(), bytes, storage.id(), bytes.begin, _device}}}));
}

void CommandTransfers::moveToClient(const Storage& storage, Interval bytes) {
    _handles.push_back(theEngine().accessLater(storage.id(), bytes, AccessKind::Read, [] {}));
}

void CommandTransfers::lend(const Storage& storage, Interval bytes, bool discards) {
    const bool recovers = Session::get().recovers();
    if (discards && recovers) // a write would make the journal keep a copy
        fill(storage, Rect::of(bytes), {'\0'});
    const AccessKind kind = recovers ? AccessKind::Map : discards ? AccessKind::Write : AccessKind::Read;
    _handles.push_back(theEngine().accessLater(storage.id(), bytes, kind, [] {}));
}

} // namespace jcl::icd
