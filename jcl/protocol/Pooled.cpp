#include <jcl/protocol/Pooled.h>

#include <array>
#include <atomic>

namespace jcl::protocol {
namespace {

constexpr std::size_t sizeStep = 32;
#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t mostKeptBytes = 0; // or it would miss a use after free
#else
constexpr std::size_t mostKeptBytes = 128 << 10; // of each size
#endif

/// The free blocks of one size, each of which points to the next. A thread that finds the list busy does without it, so
/// a fork cannot leave it locked for good.
struct FreeList {
    std::atomic_flag busy;
    void* first = nullptr;
    std::size_t bytes = 0;
};

constinit std::array<FreeList, 65> freeLists;

std::size_t sizeClassOf(std::size_t bytes) {
    return bytes == 0 ? 1 : ((bytes - 1) / sizeStep) + 1;
}

} // namespace

void* takePooled(std::size_t bytes) {
    const std::size_t index = sizeClassOf(bytes);
    if (index >= freeLists.size())
        return ::operator new(bytes);
    void* block = nullptr;
    if (FreeList& list = freeLists[index]; !list.busy.test_and_set(std::memory_order_acquire)) {
        block = list.first;
        if (block != nullptr) {
            list.first = *static_cast<void**>(block);
            list.bytes -= index * sizeStep;
        }
        list.busy.clear(std::memory_order_release);
    }
    return block != nullptr ? block : ::operator new(index * sizeStep);
}

void givePooled(void* block, std::size_t bytes) noexcept {
    if (const std::size_t index = sizeClassOf(bytes);
        index < freeLists.size() && !freeLists[index].busy.test_and_set(std::memory_order_acquire)) {
        FreeList& list = freeLists[index];
        const bool keeps = list.bytes < mostKeptBytes;
        if (keeps) {
            *static_cast<void**>(block) = list.first;
            list.first = block;
            list.bytes += index * sizeStep;
        }
        list.busy.clear(std::memory_order_release);
        if (keeps)
            return;
    }
    ::operator delete(block);
}

} // namespace jcl::protocol
