#pragma once

#include <jcl/api/Internals.h>
#include <jcl/protocol/LogEntry.h>

#include <atomic>
#include <functional>

namespace jcl {

/// A buffer's memory in the client, and its binding to a grid. Thread-safe.
class AnyBuffer::State {
public:
    /// Only `Owned` memory may move, to where workers share it. `Spilled` memory is JCL's too, but in a file.
    enum class Memory : std::uint8_t { Owned, Spilled, Adopted, AdoptedReadOnly, Borrowed, BorrowedReadOnly, Foreign };

    State(ElementType elementType, std::size_t byteCount, std::shared_ptr<std::byte> memory, Memory memoryKind);
    /// Wraps a buffer that the OpenCL driver has bound and will drop. It can be used only in jobs and copies.
    State(ElementType elementType, std::size_t byteCount, detail::Internals::GridState grid, protocol::BufferId id);
    State(const State&) = delete;
    State& operator=(const State&) = delete;
    /// Copies the latest data back into borrowed memory.
    ~State();

    [[nodiscard]] bool belongsElsewhere(const engine::Engine& engine);

    /// Binds the buffer to the grid, unless it is bound. Throws if it is bound to another grid.
    protocol::BufferId bind(const detail::Internals::GridState& grid);

    /// The grid that the buffer is bound to. Its engine is null if there is none.
    [[nodiscard]] detail::Internals::GridState grid();

    /// Whether the application may see and change the memory between commands.
    [[nodiscard]] bool isLent() const { return kind >= Memory::Borrowed; }
    [[nodiscard]] bool isReadOnly() const {
        return kind == Memory::AdoptedReadOnly || kind == Memory::BorrowedReadOnly;
    }

    void requireWritable() const;
    void requireWithin(std::size_t offset, std::size_t size) const;

    /// Repeats the pattern over the bytes, after the commands submitted so far.
    void fill(protocol::Interval range, std::string pattern);

    /// Calls `action` with the bytes' address, after earlier commands. Throws if they are out of range or spoiled.
    void hostAccess(std::size_t offset, std::size_t size, protocol::HostAccess::Kind purpose,
                    const std::function<void(std::byte*)>& action);

    /// Hands borrowed memory back to its owner, spoiled or not.
    void giveBack();

    std::atomic<std::uint64_t> changes = 0; ///< Counts the jobs and writes that may have changed the data.
    const ElementType type;
    const std::size_t bytes;
    const Memory kind;

private:
    std::shared_ptr<std::byte> _memory; // private until the buffer is bound, so that a forked child has its own
    std::mutex _mutex;
    std::string _fillPattern; // until the buffer is bound, the pattern that fills all of it, if known
    detail::Internals::GridState _grid;
    protocol::BufferId _id;
};

namespace detail {

/// A copy of all the buffer's bytes, after the commands submitted so far.
std::vector<std::byte> contentsOf(const AnyBuffer& buffer);

} // namespace detail
} // namespace jcl
