#include <jcl/engine/MappedBlocks.h>

#include <jcl/system/SharedMemory.h>

#include <algorithm>

namespace jcl::engine {

std::vector<int> MappedBlocks::files() const {
    std::vector files{system::sharedFile(), _killSwitch.ends()[0], _killSwitch.ends()[1]};
    return std::ranges::count(files, -1) == 0 ? files : std::vector<int>();
}

protocol::SharedAddress MappedBlocks::addressOf(const std::byte* pointer) {
    const auto found = system::findShared(pointer);
    if (!found)
        return {};
    const auto [block, offset] = *found;
    _mapped.insert(block.offset);
    return {{block.offset, block.offset + block.size}, offset};
}

std::vector<std::uint64_t> MappedBlocks::takeFreed() {
    constexpr std::size_t tolerated = 8; // a freed block takes only addresses
    std::vector<std::uint64_t> freed;
    if (_mapped.size() <= _lastLive + (_lastLive / 4) + tolerated)
        return freed;
    std::erase_if(_mapped, [&](std::uint64_t offset) {
        const bool isFreed = !system::hasShared(offset);
        if (isFreed)
            freed.push_back(offset);
        return isFreed;
    });
    _lastLive = _mapped.size();
    return freed;
}

} // namespace jcl::engine
