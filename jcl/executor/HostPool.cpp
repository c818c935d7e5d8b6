#include <jcl/executor/HostPool.h>

#include <jcl/system/Memory.h>

namespace jcl::executor {

std::shared_ptr<std::byte> HostPool::take(std::size_t size) {
    constexpr std::size_t leastKept = 256 << 10;
    constexpr std::size_t mostKept = 256 << 20;
    if (size < leastKept)
        return system::allocateZeros(size);

    const std::lock_guard lock(_mutex);
    std::shared_ptr<std::byte> memory;
    if (const auto found = _kept.lower_bound(size); found != _kept.end() && found->first <= size + (size / 4)) {
        size = found->first;
        memory = std::move(_kept.extract(found).mapped());
        _keptBytes -= size;
    } else { // free the kept blocks, so that they never raise the peak memory
        _kept.clear();
        _keptBytes = 0;
        memory = system::allocateZeros(size);
    }
    return {memory.get(), [this, size, memory](std::byte*) {
                const std::lock_guard returning(_mutex);
                if (_keptBytes + size <= mostKept) {
                    _kept.emplace(size, memory);
                    _keptBytes += size;
                }
            }};
}

} // namespace jcl::executor
