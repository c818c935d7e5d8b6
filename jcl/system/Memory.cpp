#include <jcl/system/Memory.h>

#include <jcl/Error.h>
#include <jcl/system/SharedMemory.h>
#include <jcl/system/TaskPool.h>

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <functional>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace jcl::system {
namespace {

std::shared_ptr<std::byte> mapped(std::size_t size, int flags, int advice) {
    const std::size_t all = size + std::min(2 * marginBytes, SIZE_MAX - size);
    void* memory = mmap(nullptr, all, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    if (memory == MAP_FAILED)
        throw Error(fmt::format("cannot allocate {} bytes: {}", size, std::strerror(errno)));
    std::byte* block = static_cast<std::byte*>(memory) + marginBytes;
    madvise(block, size, advice);
    return {block, [memory, all](std::byte*) { munmap(memory, all); }};
}

std::shared_ptr<std::byte> zeros(std::size_t size, int flags) {
    constexpr std::size_t mappedFrom = 64 << 10;
    constexpr std::align_val_t alignment{128};
    if (size < mappedFrom) {
        auto* memory = static_cast<std::byte*>(::operator new(size + (2 * slackBytes), alignment));
        std::memset(memory, 0, size + (2 * slackBytes));
        return {memory + slackBytes, [memory](std::byte*) { ::operator delete(memory, alignment); }};
    }
    const std::size_t offset = staggerFor(size);
    const std::shared_ptr<std::byte> memory = mapped(offset + size, flags, MADV_HUGEPAGE); // first touches are faster
    return {memory, memory.get() + offset};
}

} // namespace

std::size_t staggerFor(std::size_t size) {
    constexpr std::size_t step = (13 * 4096) + 2304;
    static std::atomic<std::size_t> blocks = 0;
    return size < hugePageBytes ? 0 : blocks++ % (mostStagger / step) * step;
}

std::shared_ptr<std::byte> allocateZeros(std::size_t size) {
    return zeros(size, 0);
}

std::shared_ptr<std::byte> allocateUnreserved(std::size_t size) {
    return zeros(size, MAP_NORESERVE);
}

std::shared_ptr<std::byte> allocateSparse(std::size_t size) {
    return mapped(size, MAP_NORESERVE, MADV_NOHUGEPAGE);
}

void copyMemory(std::byte* destination, std::span<const std::byte> source) {
    const std::less<const std::byte*> precedes;
    if (precedes(destination, source.data() + source.size()) && precedes(source.data(), destination + source.size())) {
        std::memmove(destination, source.data(), source.size());
        return;
    }
    if (source.size() < 2 * hugePageBytes) {
        preferHugePages({destination, source.size()});
        std::memcpy(destination, source.data(), source.size());
        return;
    }
    const std::size_t before = reinterpret_cast<std::uintptr_t>(destination) % hugePageBytes; // a page for each thread
    inParallel(((before + source.size() - 1) / hugePageBytes) + 1, [&](std::size_t page) {
        const std::size_t begin = std::max(page * hugePageBytes, before) - before;
        const std::size_t end = std::min(((page + 1) * hugePageBytes) - before, source.size());
        streamMemory(destination + begin, source.subspan(begin, end - begin));
    });
}

bool isUniform(std::span<const std::byte> bytes) {
    return std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0;
}

bool isWritable(const std::byte* address) {
    std::uint32_t unused = 0; // the futex call adds 0 atomically, and returns an error instead of faulting
    return syscall(SYS_futex, &unused, FUTEX_WAKE_OP_PRIVATE, 0, 0, reinterpret_cast<std::uintptr_t>(address) / 4 * 4,
                   FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) >= 0;
}

void copyChanges(std::byte* destination, std::span<const std::byte> source) {
    constexpr std::size_t page = 4096;
    while (!source.empty()) {
        const std::size_t size = std::min(source.size(), page - (reinterpret_cast<std::uintptr_t>(destination) % page));
        if (std::memcmp(destination, source.data(), size) != 0)
            std::memcpy(destination, source.data(), size);
        destination += size;
        source = source.subspan(size);
    }
}

void fillMemory(std::span<std::byte> destination, std::string_view pattern, std::size_t phase) {
    constexpr std::size_t cached = 32 << 10;
    preferHugePages(destination);
    std::size_t done = 0;
    for (; done < std::min(pattern.size(), destination.size()); ++done)
        destination[done] = static_cast<std::byte>(pattern[(phase + done) % pattern.size()]);
    for (std::size_t block = done; done < destination.size(); block = block < cached ? done : block) {
        const std::size_t size = std::min(block, destination.size() - done);
        std::memcpy(&destination[done], destination.data(), size);
        done += size;
    }
}

void streamMemory(std::byte* destination, std::span<const std::byte> source) {
    preferHugePages({destination, source.size()});
#ifdef __SSE2__
    constexpr std::size_t line = 64;
    constexpr std::size_t ahead = 2048;
    const std::size_t head = std::min(source.size(), -reinterpret_cast<std::uintptr_t>(destination) % line);
    destination = std::ranges::copy(source.first(head), destination).out;
    for (source = source.subspan(head); source.size() >= line; source = source.subspan(line), destination += line) {
        // All loads come first: one that follows a store to a similar address would wait for memory.
        const auto* from = reinterpret_cast<const __m128i*>(source.data());
        const __m128i first = _mm_loadu_si128(from);
        const __m128i second = _mm_loadu_si128(from + 1);
        const __m128i third = _mm_loadu_si128(from + 2);
        const __m128i fourth = _mm_loadu_si128(from + 3);
        __builtin_prefetch(source.data() + std::min(ahead, source.size()));
        auto* to = reinterpret_cast<__m128i*>(destination);
        _mm_stream_si128(to, first);
        _mm_stream_si128(to + 1, second);
        _mm_stream_si128(to + 2, third);
        _mm_stream_si128(to + 3, fourth);
    }
    _mm_sfence();
#endif
    std::memcpy(destination, source.data(), source.size());
}

} // namespace jcl::system
