#include <jcl/plan/memory/SpareBuffers.h>

#include <numeric>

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
    return _windows.addOwn(size);
}

void SpareBuffers::giveBack(DeviceId device, BufferId buffer) {
    constexpr std::size_t mostKept = 12;
    const std::uint64_t mostBytes = _members[device].budget() / 8;
    const BufferRecord& record = _windows.buffer(buffer);
    static const auto& zeros = *new FillPattern(fillPatternOf(std::string(1, '\0')));
    _windows.filled(buffer, record.host->bytes, zeros, {}); // so that an eviction has nothing to save
    std::vector<BufferId>& kept = _kept[device];
    kept.push_back(buffer);
    const auto addSize = [this](std::uint64_t sum, BufferId id) {
        return sum + _windows.buffer(id).host->bytes.size();
    };
    while (kept.size() > mostKept || std::accumulate(kept.begin(), kept.end(), std::uint64_t{0}, addSize) > mostBytes) {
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
