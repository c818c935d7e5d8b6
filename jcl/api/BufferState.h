#pragma once

#include <jcl/api/Internals.h>
#include <jcl/protocol/LogEntry.h>

#include <atomic>
#include <functional>

namespace jcl {

/// A buffer's memory in the client, and its binding to a grid. Thread-safe.
class AnyBuffer::State {
public:
    enum class Memory : std::uint8_t { Owned, Borrowed, BorrowedReadOnly, Foreign };

    State(ElementType elementType, std::size_t byteCount, std::shared_ptr<std::byte> memory, Memory memoryKind);
    /// Stands for a buffer that another has bound, and will drop. It serves only jobs and copies.
    State(ElementType elementType, std::size_t byteCount, detail::Internals::GridState grid, protocol::BufferId id);
    State(const State&) = delete;
    State& operator=(const State&) = delete;
    /// Brings borrowed memory home.
    ~State();

    /// Whether it is bound to another grid.
    [[nodiscard]] bool belongsElsewhere(const engine::Engine& engine);

    /// Binds it, unless it is bound. Throws if that is to another grid.
    protocol::BufferId bind(const detail::Internals::GridState& grid);

    /// That it is bound to. Its engine is null if there is none.
    [[nodiscard]] detail::Internals::GridState grid();

    /// Throws if it borrows const memory.
    void requireWritable() const;

    /// Repeats the pattern over the bytes, in their turn.
    void fill(protocol::Interval range, std::string pattern);

    /// Calls `turn` with the first of the bytes, in their turn. Throws if they are out of range or spoiled.
    void touch(std::size_t offset, std::size_t size, protocol::HostAccess::Kind purpose,
               const std::function<void(std::byte*)>& turn);

    /// Hands borrowed memory back to its owner, spoiled or not.
    void giveBack();

    std::atomic<std::uint64_t> changes = 0; ///< Counts the jobs and writes that may have changed it.
    const ElementType type;
    const std::size_t bytes;
    const Memory kind;

private:
    const std::shared_ptr<std::byte> _memory;
    std::mutex _mutex;
    std::string _filling; // that it holds all over, if known, until it is bound
    detail::Internals::GridState _grid;
    protocol::BufferId _id;
};

namespace detail {

/// A copy of all its bytes, in their turn.
std::vector<std::byte> contentsOf(const AnyBuffer& buffer);

} // namespace detail
} // namespace jcl
