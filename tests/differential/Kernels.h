#pragma once

#include <tests/differential/Patterns.h>

#include <string>

namespace jcl::differential {

/// So many consecutive seeds share their kernels, since to build those takes as long as to run hundreds of sequences.
constexpr unsigned seedsPerProgram = 250;

/// A pointer, and after it an `int`: the element at which the pattern begins.
struct Parameter {
    const Pattern* pattern;
    std::size_t elementBytes;
    bool writes;
    bool isConst; ///< If it writes, a cast takes that away.
};

/// Its arguments are those of `parameters`, then the `Scalars` in their order, then any local memory.
struct Kernel {
    enum class Exit { None, OutsideBox, FromBound };
    enum class Tile { None, Declared, Argument };
    static constexpr std::size_t mostGroupItems = 64;

    std::string name;
    std::size_t dimensions = 1;
    std::vector<Parameter> parameters;
    Exit exit = Exit::None;       ///< Which work-items return at once. With any, the range may exceed the box.
    Tile tile = Tile::None;       ///< Local memory, through which a group trades values across a barrier.
    bool subtractsOffset = false; ///< Otherwise an offset leaves the first places of the box out.
    bool usesSizes = false;       ///< The sizes and offsets of the range go into its results.

    [[nodiscard]] bool needsGroup() const;
    [[nodiscard]] bool isLong() const;
    /// For `before` and `after`: whether it has a companion with that word after its name, and the same parameters.
    [[nodiscard]] bool has(std::string_view Pattern::* statements) const;
};

/// The kernels of a program. Between them they have every pattern.
std::vector<Kernel> kernelsOf(unsigned program);

std::string sourceOf(const std::vector<Kernel>& kernels);

} // namespace jcl::differential
