#include <jcl/plan/memory/SpareBuffers.h>

namespace jcl::plan {

BufferId SpareBuffers::take(DeviceId device, std::uint64_t size) {
    std::vector<BufferId>& kept = _kept[device];
    const auto found =
        std::ranges::find(kept, size, [this](BufferId id) { return _windows.buffer(id).host->bytes.size(); });
    if (found != kept.end()) {
        const BufferId buffer = *found;
        kept.erase(found);
        return buffer;
    }
    return make(size);
}

BufferId SpareBuffers::make(std::uint64_t size) {
    // Pages that no transfer touches take no memory.
    const auto memory = std::make_shared_for_overwrite<std::byte[]>(size); // NOLINT(*-avoid-c-arrays)
    return _windows.addOwn({memory, memory.get()}, size);
}

void SpareBuffers::giveBack(DeviceId device, BufferId buffer) {
    constexpr std::size_t mostKept = 8;
    constexpr std::uint64_t mostBytes = 32 << 20;
    const BufferRecord& record = _windows.buffer(buffer);
    if (record.host->bytes.size() > mostBytes)
        return _windows.dropBuffer(buffer);
    static const FillPattern zeros = fillPatternOf(std::string(1, '\0'));
    _windows.filled(buffer, record.host->bytes, zeros, {}); // so that an eviction has nothing to save
    std::vector<BufferId>& kept = _kept[device];
    kept.push_back(buffer);
    if (kept.size() > mostKept) {
        _windows.dropBuffer(kept.front());
        kept.erase(kept.begin());
    }
}

std::size_t SpareBuffers::windows() const {
    std::size_t count = 0;
    for (const auto& [device, kept] : _kept) {
        for (const BufferId buffer : kept) {
            for (const auto& [place, windows] : _windows.buffer(buffer).windows)
                count += windows.size();
        }
    }
    return count;
}

} // namespace jcl::plan
