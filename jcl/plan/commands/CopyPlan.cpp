#include <jcl/plan/commands/CopyPlan.h>

#include <array>
#include <utility>

namespace jcl::plan {
namespace {

/// Where some of a piece's bytes go.
Interval targetOf(const CopyBuffers::Piece& piece, Interval bytes) {
    return {piece.at + (bytes.begin - piece.bytes.begin), piece.at + (bytes.end - piece.bytes.begin)};
}

} // namespace

CopyPlan::CopyPlan(const Members& members, Memory& memory, PolicyState& policies, PlanCache& plans,
                   const CopyBuffers& command, const TrackedCommand& given)
    : Task(command.task, given), _members(members), _memory(memory), _policies(policies), _plans(plans),
      _pieces(command.pieces) {
    outcome.deviceStats.resize(members.size());
    std::map<std::pair<BufferId, bool>, Interval> hulls;
    std::map<BufferId, std::uint64_t> writtenBytes;
    for (const Piece& piece : _pieces) {
        Interval& read = hulls[{piece.from, false}];
        _receivers += read == piece.bytes ? 1 : 0;
        read = read.hull(piece.bytes);
        if (piece.from == piece.to)
            continue;
        Interval& written = hulls[{piece.to, true}];
        written = written.hull(targetOf(piece, piece.bytes));
        writtenBytes[piece.to] += piece.bytes.size();
    }
    for (const auto& [use, bytes] : hulls)
        claims.push_back({use.first, bytes, use.second, use.second && writtenBytes[use.first] == bytes.size()});
}

void CopyPlan::advance() {
    for (auto piece = _pieces.begin(); piece != _pieces.end() && !outcome.failure; ++piece) {
        const bool lost = piece->device && !_members[*piece->device].isPresent();
        if (lost && !_members.recovers) {
            fail(_members[*piece->device].loss(id()));
            break;
        }
        if (lost && piece->from == piece->to)
            continue;
        if (lost)
            piece->device.reset();
        if (piece->pins) { // `Planner::refreshPins` fetches its contents
            std::array requests{Allocator::Request{piece->from, piece->bytes, piece->bytes}};
            _memory.allocator.place(piece->device.value(), requests, {id(), true});
            _memory.windows.pin(*requests[0].window);
            continue;
        }
        if (piece->from != piece->to)
            _policies.loop.planned(
                {PastCommand::Kind::Copy, piece->to, targetOf(*piece, piece->bytes), piece->from, piece->bytes.begin});
        if (copyBetweenPins(*piece))
            continue;
        if (piece->direct && !piece->device) {
            download(*piece);
            continue;
        }
        for (const Run& run : runsOf(*piece)) {
            if (run.fillPattern)
                refill(*piece, run);
            else
                copyOn(run.location, *piece, run.bytes);
        }
    }
    planned = _begun = true;
    for (const Claim& claim : claims)
        _policies.edit(claim.buffer).changes += claim.writes ? 1 : 0;
    if (outcome.failure)
        spoil();
}

bool CopyPlan::copyBetweenPins(const Piece& piece) {
    Window* from = _memory.windows.pinOf(piece.from);
    Window* to = _memory.windows.pinOf(piece.to);
    if (from == nullptr || to == nullptr || from == to ||
        (from->location != to->location && !_memory.peers.direct(from->location, to->location)))
        return false;
    const Owner owner{id(), true, piece.from};
    if (const auto spoiled = _memory.mover.fetch(*from, piece.bytes, {owner})) {
        fail(spoiled);
        return true;
    }
    const Interval target = targetOf(piece, piece.bytes);
    auto instructions = _memory.windows.record([&] {
        if (from->location == to->location)
            _memory.mover.copy(*from, piece.bytes, *to, piece.at, owner);
        else
            _memory.mover.pass(*from, piece.bytes, *to, target, {owner});
    });
    _memory.windows.written(*to, target, id());
    if (_plans.wantsPinned() && _pieces.size() == 1)
        _plans.add({tracked.command, std::move(instructions)});
    return true;
}

/// Long runs that only a device holds go straight to the destination, and the rest through the client's copy.
void CopyPlan::download(const Piece& piece) {
    constexpr std::uint64_t longRun = 256 << 10;
    const BufferRecord& from = _memory.windows.buffer(piece.from);
    std::vector<std::pair<Interval, WindowId>> runs;
    from.directory.visitInOrder(piece.bytes, [&](Interval bytes, const Directory::Entry& entry) {
        const bool isAway = !entry.spoiled && !entry.holders.empty() && !entry.heldBy(from.host->id);
        if (const WindowId holder = isAway ? entry.holders.front() : from.host->id;
            runs.empty() || runs.back().second != holder)
            runs.emplace_back(bytes, holder);
        runs.back().first.end = bytes.end;
    });
    Window& host = *_memory.windows.buffer(piece.to).host;
    std::uint64_t done = piece.bytes.begin;
    for (const auto& [bytes, holder] : runs) {
        if (holder == from.host->id || bytes.size() < longRun)
            continue;
        copyOn(Location::client(), piece, {std::exchange(done, bytes.end), bytes.begin});
        _memory.mover.downloadTo(_memory.windows.at(holder), bytes, host, targetOf(piece, bytes), {id(), true});
        _memory.windows.written(host, targetOf(piece, bytes), id());
    }
    copyOn(Location::client(), piece, {done, piece.bytes.end});
}

std::vector<CopyPlan::Run> CopyPlan::runsOf(const Piece& piece) {
    std::vector<Run> runs;
    _memory.windows.buffer(piece.from)
        .directory.visitInOrder(piece.bytes, [&](Interval bytes, const Directory::Entry& entry) {
            const Location place = placeFor(piece, entry, runs.empty() ? Location::client() : runs.back().location);
            if (runs.empty() || runs.back().location != place || runs.back().fillPattern != entry.fillPattern)
                runs.push_back({bytes, place, entry.fillPattern});
            runs.back().bytes.end = bytes.end;
        });
    return runs;
}

Location CopyPlan::placeFor(const Piece& piece, const Directory::Entry& entry, Location previous) const {
    if (piece.device)
        return _memory.windows.reaches(*piece.device, piece.to) ? Location::client() : *piece.device;
    Location place = Location::client();
    for (const WindowId holder : entry.holders) {
        const Location other = _memory.windows.at(holder).location;
        if (!other.isClient() && (place.isClient() || other == previous))
            place = other;
    }
    return place;
}

void CopyPlan::refill(const Piece& piece, const Run& run) {
    const std::uint64_t period = run.fillPattern->size();
    const std::uint64_t rotation = ((piece.bytes.begin % period) + period - (piece.at % period)) % period;
    const FillPattern fillPattern =
        rotation == 0
            ? run.fillPattern
            : std::make_shared<std::string>(run.fillPattern->substr(rotation) + run.fillPattern->substr(0, rotation));
    _memory.windows.filled(piece.to, targetOf(piece, run.bytes), fillPattern, id());
}

void CopyPlan::copyOn(Location place, const Piece& piece, Interval bytes) {
    std::uint64_t most = bytes.size();
    if (!place.isClient()) { // what does not fit streams through
        const Member& member = _members[place.device()];
        const std::uint64_t room =
            std::min(member.budget() / (bytes.size() > member.budget() / 4 ? 8 : 2), member.info.maxAllocationBytes);
        if (room < 2 * WindowTable::alignment)
            place = Location::client();
        else
            most = room - WindowTable::alignment;
    }
    const Owner owner{id(), true};
    const BufferRecord& to = _memory.windows.buffer(piece.to);
    for (Interval left = bytes; !left.empty() && !outcome.failure; left.begin += most) {
        const Interval part{left.begin, left.begin + std::min(left.size(), most)};
        const Interval target = targetOf(piece, part);
        // A buffer that is gathered piece by piece should not need a window for each.
        const bool moves = piece.from == piece.to;
        const Interval room =
            piece.device && !place.isClient() && (moves || to.host->bytes.size() <= most) ? to.host->bytes : target;
        std::array requests{Allocator::Request{piece.from, part, moves ? room : part},
                            Allocator::Request{piece.to, target, room}};
        if (piece.direct && !place.isClient()) {
            _memory.allocator.place(place.device(), std::span(requests).last(1), owner);
            _memory.mover.uploadFrom(*_memory.windows.buffer(piece.from).host, part, *requests[1].window, target,
                                     {owner});
            _memory.windows.written(*requests[1].window, target, id());
            continue;
        }
        for (Allocator::Request& request : requests)
            request.window = place.isClient() ? _memory.windows.buffer(request.buffer).host : nullptr;
        if (!place.isClient())
            _memory.allocator.place(place.device(), std::span(requests).first(moves ? 1 : 2), owner);
        if (const auto spoiled = _memory.mover.fetch(*requests[0].window, part, {owner, _receivers}))
            return fail(spoiled);
        if (moves)
            continue;
        _memory.mover.copy(*requests[0].window, part, *requests[1].window, target.begin, owner);
        _memory.windows.written(*requests[1].window, target, id());
    }
}

void CopyPlan::memberLost(DeviceId device, const FailurePointer& failure) {
    if (!_members.recovers && std::ranges::count(_pieces, std::optional(device), &Piece::device) != 0)
        fail(failure);
}

void CopyPlan::spoil() {
    for (const Piece& piece : _pieces) {
        if (piece.from != piece.to)
            _memory.windows.spoil(piece.to, targetOf(piece, piece.bytes), id(), outcome.failure);
    }
}

} // namespace jcl::plan
