#include <jcl/plan/recovery/Snapshot.h>

namespace jcl::plan {

std::vector<Snapshot> Snapshot::take(Memory& memory, const PlannerOptions& options, BufferId buffer, Interval bytes,
                                     bool copied) {
    constexpr std::uint64_t mostBytes = 16 << 20; // so that results can replace one piece while the next is copied
    constexpr std::uint64_t leastFill = 1 << 10;  // a shorter fill is copied, so that it does not split its neighbours
    static const FailurePointer unwritten = makeFailure(Failure::Cause::Spoiled, "a lost device held it", {});
    std::vector<Snapshot> all;
    if (!copied) {
        all.push_back({buffer, bytes});
        all.back()._state.spoiled = unwritten;
        return all;
    }
    std::vector<Interval> held;
    memory.windows.buffer(buffer).directory.visit(bytes, [&](Interval run, const Directory::Entry& entry) {
        if (entry.spoiled || (entry.fillPattern && run.size() >= leastFill)) {
            all.push_back({buffer, run});
            all.back()._state = {.holders = {}, .spoiled = entry.spoiled, .fillPattern = entry.fillPattern};
        } else {
            held.push_back(run);
        }
    });
    for (const Interval run : IntervalSet(std::move(held))) {
        for (std::uint64_t first = run.begin; first < run.end; first += mostBytes) {
            all.push_back({buffer, {first, std::min(first + mostBytes, run.end)}});
            all.back()._copy = copyOf(memory, options, buffer, all.back().bytes);
        }
    }
    return all;
}

BufferId Snapshot::copyOf(Memory& memory, const PlannerOptions& options, BufferId buffer, Interval bytes) {
    const BufferId id = memory.windows.addOwn(options.allocate(bytes.size()), bytes.size());
    const BufferRecord& copy = memory.windows.buffer(id);
    Window& source = *memory.windows.buffer(buffer).host;
    memory.mover.fetch(source, bytes, {}); // has work only for a fill, or if a download has failed
    memory.mover.copy(source, bytes, *copy.host, 0, {});
    memory.windows.written(*copy.host, copy.host->bytes, {});
    return id;
}

void Snapshot::restore(Memory& memory, BufferId into) const {
    const BufferRecord& target = memory.windows.buffer(into);
    if (_copy == BufferId())
        return memory.windows.reset(into, bytes, _state);
    const BufferRecord& copy = memory.windows.buffer(_copy);
    copy.directory.visit(copy.host->bytes, [&](Interval run, const Directory::Entry& entry) {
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
