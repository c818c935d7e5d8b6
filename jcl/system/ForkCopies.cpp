#include <jcl/system/ForkCopies.h>

#include <jcl/system/Fork.h>

#include <cstring>
#include <list>
#include <mutex>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

namespace jcl::system {
namespace {

struct CopiedPages {
    std::span<std::byte> pages;
    void* copy = MAP_FAILED; // made before the fork, since the parent may write again before the child runs
};

struct ForkCopies {
    std::mutex mutex;
    std::list<CopiedPages> all;

    static ForkCopies& get() {
        static ForkCopies* const copies = [] { // never destroyed, as maps may outlive `main`
            pthread_atfork([] { get().before(); }, [] { get().inParent(); }, [] { get().inChild(); });
            return new ForkCopies();
        }();
        return *copies;
    }

    void before() {
        mutex.lock();
        for (auto& [pages, copy] : all) {
            copy = mmap(nullptr, pages.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            if (copy != MAP_FAILED)
                std::memcpy(copy, pages.data(), pages.size());
        }
    }

    void inParent() {
        for (const auto& [pages, copy] : all) {
            if (copy != MAP_FAILED)
                munmap(copy, pages.size());
        }
        mutex.unlock();
    }

    /// Without a copy, the child loses the pages, so that it cannot change its parent's.
    void inChild() {
        for (const auto& [pages, copy] : all) {
            if (copy == MAP_FAILED ||
                mremap(copy, pages.size(), pages.size(), MREMAP_MAYMOVE | MREMAP_FIXED, pages.data()) == MAP_FAILED)
                mprotect(pages.data(), pages.size(), PROT_NONE);
        }
        all.clear();
        mutex.unlock();
    }
};

} // namespace

std::shared_ptr<void> copyOnFork(std::span<std::byte> bytes) {
    const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    const std::size_t before = reinterpret_cast<std::uintptr_t>(bytes.data()) % page;
    ForkCopies& copies = ForkCopies::get();
    const std::lock_guard lock(copies.mutex);
    copies.all.push_front({{bytes.data() - before, (before + bytes.size() + page - 1) / page * page}});
    return {nullptr, [&copies, entry = copies.all.begin(), fork = ForkDetector()](void*) {
                const std::lock_guard erasing(copies.mutex);
                if (!fork.isInChild())
                    copies.all.erase(entry);
            }};
}

} // namespace jcl::system
