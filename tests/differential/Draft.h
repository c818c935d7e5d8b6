#pragma once

#include <tests/differential/Random.h>
#include <tests/differential/Sequence.h>

namespace jcl::differential {

/// A sequence in the making. It knows which bytes have a defined value, and where the last commands were.
class Draft {
public:
    explicit Draft(unsigned seed);

    /// Appends it, for a random queue.
    void add(decltype(Command::action) action);

    /// Ends the sequence with a read of each buffer.
    Sequence finish();

    /// A memory of at least so many bytes: mostly an old one, at times a new buffer or sub-buffer.
    std::size_t memoryFor(std::size_t bytes);
    std::size_t newBuffer(std::size_t leastBytes);
    [[nodiscard]] const Memory& memory(std::size_t index) const { return _sequence.memories[index]; }

    /// Places so many bytes in a memory that has them, often where an earlier command was, so that the two meet.
    Region regionIn(std::size_t index, std::size_t bytes, std::size_t alignment);

    /// A size at, just beside or well off one at which the driver changes its ways.
    std::size_t sizeNearThreshold();

    [[nodiscard]] Span inRoot(const Region& region) const;
    [[nodiscard]] bool overlap(const Region& one, const Region& other) const;
    [[nodiscard]] bool kernelsMayWrite(std::size_t index) const;

    /// Counted from the region's beginning, and in order.
    [[nodiscard]] std::vector<Span> definedIn(const Region& region) const;
    void markDefined(const Region& region);

    Random random;

private:
    struct History {
        std::vector<Span> defined; ///< In order, and apart.
        std::vector<Span> visited;
    };

    std::size_t newSubBuffer(std::size_t root, std::size_t leastBytes);

    Sequence _sequence;
    std::vector<History> _histories; ///< For each memory; only those of roots are used.
    bool _writesReadOnly;            ///< Only in some sequences, so that a fault there does not hide all others.
};

/// Adds a random command that is no launch.
void addTransfer(Draft& draft);

/// Adds commands that give a value to those of the region's bytes that have none.
void define(Draft& draft, const Region& region);

/// Adds a launch, after what it needs to have a defined result. Most have about `usualItems`, so that they meet.
void addLaunch(Draft& draft, const std::vector<Kernel>& kernels, std::size_t usualItems, bool light);

} // namespace jcl::differential
