#pragma once

#include <jcl/Region.h>
#include <jcl/api/Internals.h>

namespace jcl::detail {

using TaskHandles = std::vector<std::shared_ptr<engine::TaskHandle>>;

/// One copy between regions of the same size and type.
struct RegionCopy {
    Region from;
    Region to;
    std::optional<protocol::DeviceId> device = {}; ///< Where the copy should be. With none, where the source is.
};

Region partOf(const Region& region, std::size_t offset, std::size_t count);

bool anyOverlap(const std::vector<Region>& regions);

/// Starts the copies, as if every source were read before any destination is written. No two destinations overlap.
void startCopies(const Internals::GridState& grid, std::vector<RegionCopy> moves, TaskHandles& handles);

} // namespace jcl::detail
