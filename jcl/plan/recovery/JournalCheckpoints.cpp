// When the journal takes a checkpoint, and when that takes effect.

#include <jcl/plan/recovery/Journal.h>

namespace jcl::plan {
namespace {

constexpr double leastWeight = 16 << 20; // that forces a checkpoint
constexpr double snapshotBytesPerSecond = 3e9;

Interval overwrittenBy(const Task& task, BufferId buffer) {
    const auto claim = std::ranges::find(task.claims, buffer, &Claim::buffer);
    const bool only = std::ranges::count(task.claims, buffer, &Claim::buffer) == 1;
    return only && claim->overwrites && std::holds_alternative<RunJob>(task.tracked.command) ? claim->bytes
                                                                                             : Interval();
}

} // namespace

/// Calls `visitor(BufferRecord&, const Strided&, const Directory::Entry&, const Mark&)` for what this period has
/// written, except for bytes that `next` overwrites without reading them: no replay will need those.
template <class Visitor> void Journal::visitChanges(const Task* next, Visitor visitor) {
    for (const auto& [id, marks] : _marks) {
        BufferRecord& buffer = _memory.windows.buffer(id);
        const IntervalSet unneeded = next != nullptr ? overwrittenBy(*next, id) : Interval();
        for (const Interval part : IntervalSet(everything).without(unneeded)) {
            marks.bytes.visit(part, [&](Interval bytes, const Mark& mark) {
                if (mark.written == _current)
                    buffer.directory.visit(
                        bytes, [&](const Strided& run, const auto& entry) { visitor(buffer, run, entry, mark); });
            });
        }
    }
}

Journal::Changes Journal::changes(const Task* next) {
    Changes all;
    std::map<DeviceId, double> away;
    visitChanges(
        next, [&](const BufferRecord& buffer, const Strided& run, const Directory::Entry& entry, const Mark& mark) {
            const auto bytes = static_cast<double>(run.size());
            all.bytes += bytes;
            ++all.runs;
            if (entry.origin == buffer.host->id && mark.seen == TaskId()) // reading them has cost as much already
                all.bytesInPlace += bytes;
            if (entry.fillPattern || entry.holders.empty() || entry.heldBy(buffer.host->id))
                return;
            all.allInClient = false;
            away[_memory.windows.at(entry.holders.front()).location.device()] += bytes;
        });
    all.secondsToFetch = _costs.transferSeconds(away) + (all.bytesInPlace / snapshotBytesPerSecond);
    return all;
}

/// Cuts if nothing has to be fetched, and the snapshots that may follow cost about what the task would add to the
/// journal.
void Journal::cutIfFree(const Task& task) {
    constexpr std::size_t mostBuffers = 64; // since each is looked at

    commitIfEnded();
    if (_faulted || _oldest < _current || !_open.empty() || _marks.size() > mostBuffers)
        return;
    if (_chancesToSkip > 0) {
        --_chancesToSkip;
        return;
    }
    constexpr double cheapBytes = 64 << 10;
    const Claim& claim = task.claims.front();
    const auto saved =
        static_cast<double>(claim.bytes.intersection(_memory.windows.buffer(claim.buffer).host->bytes).size());
    if (const Changes all = changes(); all.allInClient && all.bytesInPlace <= cheapBytes + (4 * saved))
        cut();
    else // so that looking costs each command the same, however many came before it
        _chancesToSkip = all.runs / runsPerCommand;
}

void Journal::checkpointIfDue(const Task* next) {
    commitIfEnded();
    const bool awaited = _awaited == _current;
    if (_faulted || _oldest < _current || _unplanned > 0 || (!awaited && next == nullptr && !_open.empty()))
        return;
    if (!awaited &&
        (_entries.empty() || (_clock.worked < std::max(_lookAt, _cutAt + _options.tuning.checkpointSeconds) &&
                              _weight < std::max(_weightToLookAt, leastWeight))))
        return;
    const Changes all = changes(next);
    // Until the first checkpoint, links are judged by uploads, whose times include the first touch of each page.
    const double spacing = all.secondsToFetch / _options.tuning.checkpointShare / (_recovery.checkpoints == 0 ? 2 : 1);
    if (awaited || _weight > std::max(all.bytes, leastWeight) ||
        _clock.worked - _cutAt >= std::max(_options.tuning.checkpointSeconds, spacing)) {
        _secondsForReads += awaited ? all.secondsToFetch : 0;
        _secondsOfCut = awaited ? 0 : all.secondsToFetch;
        _recovery.checkpoints += all.allInClient ? 0 : 1;
        return cut(next);
    }
    _lookAt = _clock.worked + (_options.tuning.checkpointSeconds / 4);
    _weightToLookAt = _weight + (leastWeight / 4);
}

void Journal::cut(const Task* next) {
    std::map<BufferRecord*, std::vector<Strided>> wanted;
    std::vector<BufferRecord*> order; // which must not depend on addresses
    visitChanges(next, [&](BufferRecord& buffer, const Strided& run, const Directory::Entry& entry, const Mark&) {
        _faulted = _faulted || (entry.spoiled && entry.spoiled->recoverable);
        if (entry.spoiled || entry.fillPattern)
            return;
        if (wanted[&buffer].empty())
            order.push_back(&buffer);
        wanted[&buffer].push_back(run);
    });
    if (_faulted)
        return;
    for (BufferRecord* buffer : order) {
        const StridedSet bytes(wanted[buffer]);
        _memory.mover.fetch(*buffer->host, bytes, {});
        for (const Strided& run : bytes)
            buffer->host->uses.visit(run,
                                     [this](const Strided&, const Uses::Use& use) { _fetching.push_back(use.writer); });
    }
    ++_current;
    _openBeforeCut = _open.size();
    _chancesToSkip = _readsToVerify = 0;
    _weight = _weightToLookAt = 0;
    _cutAt = _clock.worked;
    commitIfEnded();
}

void Journal::commitIfEnded() {
    while (!_fetching.empty() && !_schedule.isPending(_fetching.back()))
        _fetching.pop_back();
    if (_faulted || _oldest == _current || _openBeforeCut > 0 || !_fetching.empty())
        return;
    for (; !_entries.empty() && _entries.front().period < _current; _entries.pop_front()) {
        const Entry& entry = _entries.front();
        for (const Snapshot& snapshot : entry.before)
            snapshot.drop(_memory);
        if (const auto* drop = std::get_if<DropBuffer>(&entry.tracked.command))
            _memory.windows.dropBuffer(drop->buffer);
    }
    _oldest = _current;
    _fetching.shrink_to_fit();
    std::erase_if(_marks, [this](const auto& marks) { return marks.second.last < _oldest; });
}

} // namespace jcl::plan
