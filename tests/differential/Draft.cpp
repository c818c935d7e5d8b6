#include <tests/differential/Draft.h>

namespace jcl::differential {

Draft::Draft(unsigned seed) : random(seed), _writesReadOnly(random.oneIn(5)) {}

void Draft::add(decltype(Command::action) action) {
    _sequence.commands.push_back({std::move(action), random.below(120), random.oneIn(3)});
}

Sequence Draft::finish() {
    for (std::size_t i = 0; i < _histories.size(); ++i) {
        if (!_histories[i].defined.empty())
            add(Read{{i, memory(i).bytes}, _histories[i].defined});
    }
    return std::move(_sequence);
}

std::size_t Draft::memoryFor(std::size_t bytes) {
    std::vector<std::size_t> fitting;
    for (std::size_t i = 0; i < _sequence.memories.size(); ++i) {
        if (memory(i).bytes.size() >= bytes)
            fitting.push_back(i);
    }
    if (fitting.empty() || random.oneIn(1 + (fitting.size() * fitting.size())))
        return newBuffer(bytes);
    const std::size_t chosen = fitting[random.below(fitting.size())];
    return random.oneIn(30) ? newSubBuffer(memory(chosen).root, bytes) : chosen;
}

std::size_t Draft::newBuffer(std::size_t leastBytes) {
    const std::size_t index = _sequence.memories.size();
    const std::size_t wished = random.oneIn(8) ? 1 : sizeNearThreshold();
    Memory buffer{index, {0, std::max(leastBytes, wished)}};
    buffer.readOnly = random.oneIn(_writesReadOnly ? 2 : 8);
    if (random.oneIn(3))
        buffer.host = random.oneIn(2) ? Memory::Host::Copied : Memory::Host::Used;
    buffer.salt = random.word();
    _sequence.memories.push_back(buffer);
    _histories.emplace_back();
    if (buffer.host != Memory::Host::None)
        markDefined({index, buffer.bytes});
    return index;
}

std::size_t Draft::newSubBuffer(std::size_t root, std::size_t leastBytes) {
    constexpr std::size_t alignment = 512; // the most that a known device asks for
    const std::size_t size = random.between(std::max<std::size_t>(leastBytes, 1), memory(root).bytes.size());
    _sequence.memories.push_back({root, regionIn(root, size, alignment).bytes, memory(root).readOnly});
    _histories.emplace_back();
    return _sequence.memories.size() - 1;
}

Region Draft::regionIn(std::size_t index, std::size_t bytes, std::size_t alignment) {
    const Span all = memory(index).bytes;
    std::vector<Span>& visited = _histories[memory(index).root].visited;
    const std::size_t last = all.size() - bytes;
    std::size_t begin = random.among({0, 0, last, random.between(0, last)});
    if (!visited.empty() && !random.oneIn(4)) {
        const Span earlier = visited[random.below(visited.size())];
        const std::size_t wished =
            random.among({earlier.begin, earlier.begin, earlier.end - std::min(bytes, earlier.end), earlier.end,
                          random.between(earlier.begin, earlier.end)});
        begin = std::clamp(wished, all.begin, all.begin + last) - all.begin;
    }
    begin -= begin % alignment;
    const Region region{index, {begin, begin + bytes}};
    visited.push_back(inRoot(region));
    return region;
}

/// Transfers go inline up to 16 KiB, are posted up to 64 KiB, and are cut into frames of 1 MiB, pinned blocks of 2 MiB
/// and pieces of 16 MiB. From 256 KiB on, only what a kernel touches moves.
std::size_t Draft::sizeNearThreshold() {
    const std::size_t kib = random.oneIn(400) ? 16384 : random.among({16, 16, 64, 64, 256, 256, 256, 256, 1024, 2048});
    const std::size_t size = kib << 10;
    const std::size_t step = random.among({1, 4, 8, random.between(1, size / 4)});
    return random.among({size - step, size, size + step, size + step});
}

Span Draft::inRoot(const Region& region) const {
    const std::size_t origin = memory(region.memory).bytes.begin;
    return {origin + region.bytes.begin, origin + region.bytes.end};
}

bool Draft::overlap(const Region& one, const Region& other) const {
    return memory(one.memory).root == memory(other.memory).root && inRoot(one).overlaps(inRoot(other));
}

bool Draft::kernelsMayWrite(std::size_t index) const {
    return _writesReadOnly || !memory(index).readOnly;
}

std::vector<Span> Draft::definedIn(const Region& region) const {
    const Span all = inRoot(region);
    std::vector<Span> found;
    for (const Span span : _histories[memory(region.memory).root].defined) {
        if (span.overlaps(all))
            found.push_back({std::max(span.begin, all.begin) - all.begin, std::min(span.end, all.end) - all.begin});
    }
    return found;
}

void Draft::markDefined(const Region& region) {
    Span joined = inRoot(region);
    if (joined.size() == 0)
        return;
    std::vector<Span>& defined = _histories[memory(region.memory).root].defined;
    const auto first = std::ranges::lower_bound(defined, joined.begin, {}, &Span::end);
    const auto last = std::ranges::upper_bound(defined, joined.end, {}, &Span::begin);
    if (first != last)
        joined = {std::min(joined.begin, first->begin), std::max(joined.end, std::prev(last)->end)};
    defined.insert(defined.erase(first, last), joined);
}

Sequence sequenceOf(unsigned seed, const std::vector<Kernel>& kernels, bool light) {
    Draft draft(seed);
    Random& random = draft.random;
    std::size_t usualItems = random.among({64, 255, 256, 1024, 4096, random.between(1, 5000)});
    if (light)
        usualItems = std::min<std::size_t>(usualItems, 256);
    else if (random.oneIn(10))
        usualItems = random.among({16384, 65536, random.between(5000, 100000)});
    for (std::size_t left = random.between(6, 24); left > 0; --left) {
        if (random.oneIn(2))
            addLaunch(draft, kernels, usualItems, light);
        else
            addTransfer(draft);
    }
    return draft.finish();
}

} // namespace jcl::differential
