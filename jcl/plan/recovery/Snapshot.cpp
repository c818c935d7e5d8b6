#include <jcl/plan/recovery/Snapshot.h>

namespace jcl::plan {
namespace {

BufferId copyAsItIs(Memory& memory, const PlannerOptions& options, Window& source, Interval bytes) {
    const BufferId id = memory.windows.addOwn(options.allocate(bytes.size()), bytes.size());
    Window& copy = *memory.windows.buffer(id).host;
    memory.mover.copy(source, bytes, copy, 0, {});
    memory.windows.written(copy, copy.bytes, {});
    return id;
}

} // namespace

std::vector<Snapshot> Snapshot::take(Memory& memory, const Schedule& schedule, const PlannerOptions& options,
                                     BufferId buffer, Interval bytes, bool copied) {
    constexpr std::uint64_t mostBytes = 16 << 20; // so that results can replace one piece while the next is copied
    constexpr std::uint64_t leastGap = 1 << 10;   // a shorter fill does not split the copy of its neighbours
    static const auto& unwritten =
        *new FailurePointer(makeFailure(Failure::Cause::Spoiled, "a lost device held it", {}));
    std::vector<Snapshot> all;
    if (!copied) {
        all.push_back({buffer, bytes});
        all.back()._state.spoiled = unwritten;
        return all;
    }
    std::vector<Interval> held;
    std::vector<Interval> spanned;
    std::vector<Snapshot> states; // restored after the copies, which may span them
    const BufferRecord& record = memory.windows.buffer(buffer);
    // The client's bytes under a fill are stale. If an instruction still writes them and fails, so would the copy.
    const auto maySpan = [&](Interval fill) {
        if (fill.size() >= leastGap)
            return false;
        bool isWritten = false;
        record.host->uses.visit(fill, [&](const Strided&, const Uses::Use& use) {
            isWritten = isWritten || schedule.isPending(use.writer);
        });
        return !isWritten;
    };
    record.directory.visitInOrder(bytes, [&](Interval run, const Directory::Entry& entry) {
        if (entry.spoiled || entry.fillPattern) {
            states.push_back({buffer, run});
            states.back()._state = {.holders = {}, .spoiled = entry.spoiled, .fillPattern = entry.fillPattern};
        } else {
            held.push_back(run);
        }
        if (!entry.spoiled && (!entry.fillPattern || maySpan(run)))
            spanned.push_back(run);
    });
    if (held.empty())
        return states;
    memory.mover.fetch(*record.host, IntervalSet(std::move(held)), {}); // has work only if a download has failed
    for (const Interval run : IntervalSet(std::move(spanned))) {
        for (std::uint64_t first = run.begin; first < run.end; first += mostBytes) {
            all.push_back({buffer, {first, std::min(first + mostBytes, run.end)}});
            all.back()._copy = copyAsItIs(memory, options, *record.host, all.back().bytes);
        }
    }
    std::ranges::move(states, std::back_inserter(all));
    return all;
}

BufferId Snapshot::copyOf(Memory& memory, const PlannerOptions& options, BufferId buffer, Interval bytes) {
    Window& source = *memory.windows.buffer(buffer).host;
    memory.mover.fetch(source, bytes, {}); // has work only for a fill, or if a download has failed
    return copyAsItIs(memory, options, source, bytes);
}

void Snapshot::restore(Memory& memory, BufferId into) const {
    const BufferRecord& target = memory.windows.buffer(into);
    if (_copy == BufferId())
        return memory.windows.reset(into, bytes, _state);
    const BufferRecord& copy = memory.windows.buffer(_copy);
    copy.directory.visitInOrder(copy.host->bytes, [&](Interval run, const Directory::Entry& entry) {
        const Interval place{bytes.begin + run.begin, bytes.begin + run.end};
        if (entry.spoiled)
            return memory.windows.reset(into, place, {.holders = {}, .spoiled = entry.spoiled});
        memory.mover.copy(*copy.host, run, *target.host, place.begin, {});
        memory.windows.written(*target.host, place, {});
    });
}

void Snapshot::drop(Memory& memory) const {
    if (_copy != BufferId())
        memory.windows.dropBuffer(_copy);
}

} // namespace jcl::plan
