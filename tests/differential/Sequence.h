#pragma once

#include <tests/differential/Kernels.h>
#include <tests/differential/Span.h>

#include <array>
#include <cstdint>
#include <variant>

namespace jcl::differential {

using Triple = std::array<std::size_t, 3>;

/// A buffer or a sub-buffer. Others name it by its place in the sequence's list.
struct Memory {
    enum class Host { None, Copied, Used };

    std::size_t root; ///< A buffer is its own root.
    Span bytes;       ///< Of the root.
    bool readOnly = false;
    Host host = Host::None;
    std::uint32_t salt = 0; ///< Here and below, it stands for the bytes that the host supplies.
};

struct Region {
    std::size_t memory;
    Span bytes;
};

struct Read {
    Region from;
    std::vector<Span> defined; ///< The bytes that count, from the region's beginning.
};

struct Write {
    Region to;
    std::uint32_t salt;
};

struct Fill {
    Region to;
    std::size_t patternBytes;
    std::uint32_t salt;
};

struct Copy {
    Region from;
    Region to;
};

/// A read or a write of a rectangle, which on the host is packed.
struct Rectangle {
    std::size_t memory;
    Triple origin;
    Triple size;
    std::size_t rowPitch;
    std::size_t slicePitch;
    bool writes;
    std::uint32_t salt;
};

/// With its unmapping.
struct Map {
    enum class Purpose { Read, Write, ReadAndWrite, Invalidate };

    Region region;
    Purpose purpose;
    std::vector<Span> defined; ///< As in a read.
    Span changed;              ///< From the region's beginning.
    std::uint32_t salt;

    [[nodiscard]] bool reads() const { return purpose == Purpose::Read || purpose == Purpose::ReadAndWrite; }
};

struct Launch {
    std::size_t kernel;
    Triple offset{0, 0, 0};
    Triple size{1, 1, 1};
    Triple group{0, 0, 0}; ///< Zeros leave it to the driver.
    Scalars scalars = {};
    std::vector<Region> arguments = {}; ///< For each parameter, the extent of its pattern.
};

struct Command {
    std::variant<Read, Write, Fill, Copy, Rectangle, Map, Launch> action;
    std::size_t queue; ///< To be taken modulo the number of devices.
    bool blocks;
};

/// Commands with one defined result. The last ones read every buffer.
struct Sequence {
    std::vector<Memory> memories;
    std::vector<Command> commands;
};

/// A light sequence has launches that are short enough for a simulator.
Sequence sequenceOf(unsigned seed, const std::vector<Kernel>& kernels, bool light);

} // namespace jcl::differential
