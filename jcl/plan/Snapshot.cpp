#include <jcl/plan/Snapshot.h>

namespace jcl::plan {

std::vector<Snapshot> Snapshot::take(World& world, BufferId buffer, Interval bytes, bool copied) {
    constexpr std::uint64_t mostBytes = 16 << 20; // so that results can replace one piece while the next is copied
    constexpr std::uint64_t leastFilling =
        1 << 10; // a shorter one is copied, so that it does not cut its neighbours apart
    static const FailurePointer unwritten = makeFailure(Failure::Cause::Spoiled, "a lost device held it", {});
    std::vector<Snapshot> all;
    if (!copied) {
        all.push_back({buffer, bytes});
        all.back()._state.spoiled = unwritten;
        return all;
    }
    std::vector<Interval> held;
    world.windows.buffer(buffer).directory.visit(bytes, [&](Interval run, const Directory::Entry& entry) {
        if (entry.spoiled || (entry.filling && run.size() >= leastFilling)) {
            all.push_back({buffer, run});
            all.back()._state = {.holders = {}, .spoiled = entry.spoiled, .filling = entry.filling};
        } else {
            held.push_back(run);
        }
    });
    for (const Interval run : IntervalSet(std::move(held))) {
        for (std::uint64_t first = run.begin; first < run.end; first += mostBytes) {
            all.push_back({buffer, {first, std::min(first + mostBytes, run.end)}});
            all.back()._copy = copyOf(world, buffer, all.back().bytes);
        }
    }
    return all;
}

BufferId Snapshot::copyOf(World& world, BufferId buffer, Interval bytes) {
    const BufferId id = world.windows.addOwn(world.safeguards.allocate(bytes.size()), bytes.size());
    BufferRecord& copy = world.windows.buffer(id);
    Window& source = *world.windows.buffer(buffer).host;
    world.mover.fetch(source, bytes, {}); // has work only for a filling, or if a download has failed
    world.mover.copy(source, bytes, *copy.host, 0, {});
    copy.directory.written(copy.host->bytes, copy.host->id, {}, {});
    return id;
}

void Snapshot::restore(World& world, BufferId into) const {
    BufferRecord& target = world.windows.buffer(into);
    if (_copy == BufferId())
        return target.directory.reset(bytes, _state);
    BufferRecord& copy = world.windows.buffer(_copy);
    copy.directory.visit(copy.host->bytes, [&](Interval run, const Directory::Entry& entry) {
        const Interval place{bytes.begin + run.begin, bytes.begin + run.end};
        if (entry.spoiled)
            return target.directory.reset(place, {.holders = {}, .spoiled = entry.spoiled});
        world.mover.copy(*copy.host, run, *target.host, place.begin, {});
        target.directory.written(place, target.host->id, {}, {});
    });
}

void Snapshot::drop(World& world) const {
    if (_copy != BufferId())
        world.windows.dropBuffer(_copy);
}

} // namespace jcl::plan
