#pragma once

#include <jcl/AnyBuffer.h>

#include <cstddef>
#include <initializer_list>
#include <ranges>
#include <vector>

namespace jcl {

/// Consecutive elements of a buffer. A buffer converts to the region that is all of it.
class JCL_API Region {
public:
    /// All of the buffer.
    Region(const AnyBuffer& buffer) : Region(buffer, 0, buffer.size()) {}

    /// `count` elements from `offset` on. Throws if they reach past the buffer's end.
    Region(const AnyBuffer& buffer, std::size_t offset, std::size_t count);

    /// The buffer that it is a part of.
    [[nodiscard]] const AnyBuffer& buffer() const { return _buffer; }

    /// The index of its first element in the buffer.
    [[nodiscard]] std::size_t offset() const { return _offset; }

    /// The number of elements.
    [[nodiscard]] std::size_t size() const { return _size; }

private:
    AnyBuffer _buffer;
    std::size_t _offset;
    std::size_t _size;
};

/// A list of regions, from braces or from any container of buffers or regions.
class Regions {
public:
    /// The listed regions.
    Regions(std::initializer_list<Region> regions) : _regions(regions) {}

    /// The container's buffers or regions, in its order.
    template <std::ranges::input_range Container> Regions(const Container& container) {
        for (const auto& region : container)
            _regions.emplace_back(region);
    }

    /// The regions.
    [[nodiscard]] const std::vector<Region>& list() const { return _regions; }

private:
    std::vector<Region> _regions;
};

/// Copies elements, after the jobs submitted so far, without waiting. The copy is made wherever the source's data is,
/// so nothing is transferred. The regions must have the same size and element type, and may overlap.
JCL_API void copy(const Region& from, const Region& to);

} // namespace jcl
