#pragma once

#include <jcl/Operator.h>
#include <jcl/api/Copies.h>

namespace jcl::detail {

/// Builds one collective from copies and a combining kernel. Its arguments have been checked.
///
/// An operation that needs every rank's part takes log N phases, in which each rank exchanges data with the rank 1, 2,
/// 4... places on, and moves no more than it must. That works for any number of ranks.
class Collective {
public:
    /// The element at which each rank's block begins, and then the end of the last block. Blocks may be empty.
    using Cuts = std::vector<std::size_t>;

    /// No other command of the grid starts while it lives. Without recovery, throws ConnectionError for a lost device.
    Collective(Grid grid, std::vector<Device> devices);

    [[nodiscard]] Cuts blocksOf(std::size_t size) const;

    /// Blocks that divide the region, among only as many ranks as get enough bytes to be worth a message.
    [[nodiscard]] Cuts sharesOf(const Region& region) const;

    /// Queues a copy whose result should be on that rank's device. `flush` starts the queued copies.
    void copy(const Region& from, const Region& to, std::size_t rank);
    void flush();

    /// An all-gather: each rank has its own block in its region, and gets all the others.
    void spread(const std::vector<Region>& regions, const Cuts& cuts);

    /// A reduce-scatter into new buffers: each rank gets its own block of the combined sources.
    std::vector<Region> combineBlocks(const std::vector<Region>& sources, const Cuts& cuts, Operator op);

    /// A scan into new buffers: each rank gets its source combined with those of the lower ranks.
    std::vector<Region> combinePrefixes(const std::vector<Region>& sources, Operator op);

    /// Flushes, and returns the future of all that was started.
    Future finish();

private:
    std::vector<Region> accumulators(const std::vector<Region>& sources, Operator op);
    void combine(const Region& into, const Region& from, protocol::Interval elements, std::size_t rank);

    const Grid _grid;
    const std::vector<Device> _devices;
    std::unique_lock<std::recursive_mutex> _together;
    std::vector<RegionCopy> _moves;
    TaskHandles _handles;
    Kernel _kernel;
};

inline Region blockOf(const Region& region, const Collective::Cuts& cuts, std::size_t index) {
    return partOf(region, cuts[index], cuts[index + 1] - cuts[index]);
}

} // namespace jcl::detail
