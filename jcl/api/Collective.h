#pragma once

#include <jcl/Operator.h>
#include <jcl/api/Copies.h>

namespace jcl::detail {

/// Builds one collective from copies and a combining kernel. Its arguments have been checked.
///
/// What needs every rank's part takes log N rounds, in which each rank talks to the one 1, 2, 4... places on, and moves
/// no more than it must. That works for any number of ranks.
class Collective {
public:
    /// Where the ranks' blocks begin, and last where they end, in elements. Blocks may be empty.
    using Cuts = std::vector<std::size_t>;

    /// No other command of the grid starts while it lives. Throws ConnectionError if a device is lost.
    Collective(Grid grid, std::vector<Device> devices);

    /// Equal blocks of that size.
    [[nodiscard]] Cuts blocksOf(std::size_t size) const;

    /// Blocks that share the region, among only as many ranks as are worth a message.
    [[nodiscard]] Cuts sharesOf(const Region& region) const;

    /// Notes a copy that should lie on that rank. `flush` starts those noted.
    void copy(const Region& from, const Region& to, std::size_t rank);
    void flush();

    /// Each rank has its own block in its region, and gets all the others.
    void spread(const std::vector<Region>& regions, const Cuts& cuts);

    /// New buffers, in which each rank has its own block of the sources combined.
    std::vector<Region> combineBlocks(const std::vector<Region>& sources, const Cuts& cuts, Operator op);

    /// New buffers, in which each rank has its source combined with those before it.
    std::vector<Region> combinePrefixes(const std::vector<Region>& sources, Operator op);

    /// Flushes, and returns the future of all that was started.
    Future finish();

private:
    std::vector<Region> accumulators(const std::vector<Region>& sources, Operator op);
    void combine(const Region& into, const Region& from, protocol::Interval elements, std::size_t rank);

    const Grid _grid;
    const std::vector<Device> _devices;
    std::unique_lock<std::recursive_mutex> _together;
    std::vector<Move> _moves;
    TaskHandles _handles;
    Kernel _kernel;
};

/// Block `index` of a region.
inline Region blockOf(const Region& region, const Collective::Cuts& cuts, std::size_t index) {
    return partOf(region, cuts[index], cuts[index + 1] - cuts[index]);
}

} // namespace jcl::detail
