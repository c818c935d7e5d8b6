// When the journal takes a checkpoint, and when that takes effect.

#include <jcl/plan/recovery/Journal.h>

namespace jcl::plan {
namespace {

constexpr double leastWeight = 16 << 20; // that forces a checkpoint
constexpr double leastSeconds = 0.5;     // of work between two checkpoints

} // namespace

/// Calls `visitor(BufferRecord&, Interval, const Directory::Entry&)` for what this period has written.
template <class Visitor> void Journal::visitChanges(Visitor visitor) {
    for (const auto& [id, marks] : _marks) {
        BufferRecord& buffer = _memory.windows.buffer(id);
        marks.bytes.visit(everything, [&](Interval bytes, const Mark& mark) {
            if (mark.written == _current)
                buffer.directory.visit(bytes, [&](Interval run, const auto& entry) { visitor(buffer, run, entry); });
        });
    }
}

Journal::Changes Journal::changes() {
    Changes all;
    std::map<DeviceId, double> away;
    visitChanges([&](const BufferRecord& buffer, Interval run, const Directory::Entry& entry) {
        const auto bytes = static_cast<double>(run.size());
        all.bytes += bytes;
        ++all.runs;
        if (entry.fillPattern || entry.holders.empty() || entry.heldBy(buffer.host->id))
            return;
        all.allInClient = false;
        away[_memory.windows.at(entry.holders.front()).location.device()] += bytes;
    });
    all.secondsToFetch = _costs.transferSeconds(away);
    return all;
}

void Journal::cutIfFree() {
    constexpr std::size_t mostBuffers = 64; // since each is looked at
    constexpr std::size_t runsPerCommand = 16;
    commitIfEnded();
    if (_faulted || _oldest < _current || !_open.empty() || _marks.size() > mostBuffers)
        return;
    if (_chancesToSkip > 0) {
        --_chancesToSkip;
        return;
    }
    if (const Changes all = changes(); all.allInClient)
        cut();
    else // so that looking costs each command the same, however many came before it
        _chancesToSkip = all.runs / runsPerCommand;
}

void Journal::checkpointIfDue() {
    commitIfEnded();
    if (_faulted || _oldest < _current || _unplanned > 0)
        return;
    const bool awaited = _awaited == _current;
    if (!awaited && (_entries.empty() || (_clock.worked < std::max(_lookAt, _cutAt + leastSeconds) &&
                                          _weight < std::max(_weightToLookAt, leastWeight))))
        return;
    const Changes all = changes();
    if (awaited || _weight > std::max(all.bytes, leastWeight) ||
        _clock.worked - _cutAt >= std::max(leastSeconds, workPerFetch * all.secondsToFetch)) {
        _secondsForReads += awaited ? all.secondsToFetch : 0;
        _recovery.checkpoints += all.allInClient ? 0 : 1;
        return cut();
    }
    _lookAt = _clock.worked + (leastSeconds / 4);
    _weightToLookAt = _weight + (leastWeight / 4);
}

void Journal::cut() {
    std::map<BufferRecord*, std::vector<Interval>> wanted;
    std::vector<BufferRecord*> order; // which must not depend on addresses
    visitChanges([&](BufferRecord& buffer, Interval run, const Directory::Entry& entry) {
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
        const IntervalSet bytes(std::move(wanted[buffer]));
        _memory.mover.fetch(*buffer->host, bytes, {});
        for (const Interval run : bytes)
            buffer->host->uses.visit(run, [this](Interval, const Uses::Use& use) { _fetching.push_back(use.writer); });
    }
    ++_current;
    _openBeforeCut = _open.size();
    _chancesToSkip = 0;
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
