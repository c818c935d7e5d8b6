#pragma once

#include <jcl/Region.h>
#include <jcl/api/Internals.h>

namespace jcl::detail {

using TaskHandles = std::vector<std::shared_ptr<engine::TaskHandle>>;

/// One copy between regions of the same size and type.
struct Move {
    Region from;
    Region to;
    std::optional<protocol::DeviceId> device = {}; ///< Where the copy should lie. With none, beside the original.
};

/// `count` of a region's elements from `offset` on.
Region partOf(const Region& region, std::size_t offset, std::size_t count);

/// Throws unless the region's buffer can be written.
void requireWritable(const Region& region);

/// Whether any two share an element.
bool anyOverlap(const std::vector<Region>& regions);

/// Starts the copies, as if every source were read before any destination is written. No two destinations overlap.
void startCopies(const Internals::GridState& grid, std::vector<Move> moves, TaskHandles& handles);

} // namespace jcl::detail
