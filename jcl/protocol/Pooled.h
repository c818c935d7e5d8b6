#pragma once

#include <cstddef>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <vector>

// Containers for the small objects that each command needs for a moment. They reuse each other's memory, so a stream of
// commands hardly calls malloc, whose own cache holds only seven blocks of a size.

namespace jcl::protocol {

/// Like `operator new` and `operator delete`, for the default alignment. Thread-safe, and they never wait for each
/// other.
void* takePooled(std::size_t bytes);
void givePooled(void* block, std::size_t bytes) noexcept;

// NOLINTBEGIN(readability-identifier-naming, bugprone-sizeof-expression): the standard's names; T may be a pointer
template <class T> struct PooledAllocator {
    using value_type = T;

    PooledAllocator() = default;
    template <class Other> PooledAllocator(const PooledAllocator<Other>& /*other*/) {}

    T* allocate(std::size_t count) { return static_cast<T*>(takePooled(count * sizeof(T))); }
    void deallocate(T* block, std::size_t count) { givePooled(static_cast<void*>(block), count * sizeof(T)); }
    bool operator==(const PooledAllocator&) const = default;
};
// NOLINTEND(readability-identifier-naming, bugprone-sizeof-expression)

template <class T> using PooledVector = std::vector<T, PooledAllocator<T>>;
template <class T> using PooledDeque = std::deque<T, PooledAllocator<T>>;
template <class T> using PooledList = std::list<T, PooledAllocator<T>>;
template <class Key, class T>
using PooledMap = std::map<Key, T, std::less<Key>, PooledAllocator<std::pair<const Key, T>>>;

template <class T, class... Arguments> std::shared_ptr<T> makePooled(Arguments&&... arguments) {
    return std::allocate_shared<T>(PooledAllocator<T>(), std::forward<Arguments>(arguments)...);
}

} // namespace jcl::protocol
