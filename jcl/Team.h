#pragma once

#include <jcl/Grid.h>
#include <jcl/Operator.h>
#include <jcl/Region.h>

#include <cstddef>
#include <memory>
#include <vector>

namespace jcl {

// NOLINTBEGIN(modernize-use-nodiscard): a collective runs without its future

/// Devices of one grid that run collectives, with MPI's meaning. A cheap, thread-safe handle.
///
/// A device's rank is its index in the team. A list has one region for each rank, and what a rank receives stays on its
/// device. A block is one rank's share, and has the size of the smaller regions. All regions have one element type.
/// Sources may overlap destinations. A collective is ordered after the jobs submitted so far, and does not wait.
class JCL_API Team {
public:
    /// An empty handle, to assign to.
    Team() = default;

    /// All the grid's devices that are not lost, in its order.
    explicit Team(const Grid& grid);

    /// A team of these devices. A device that is listed more than once has several ranks.
    Team(const Grid& grid, const std::vector<Device>& devices);

    /// The number of ranks.
    [[nodiscard]] std::size_t size() const;

    /// The device of a rank, for `Job::on`.
    [[nodiscard]] const Device& device(std::size_t rank) const;

    /// Every destination gets the source.
    Future broadcast(const Region& source, const Regions& destinations) const;

    /// Destination i gets block i of the source.
    Future scatter(const Region& source, const Regions& destinations) const;

    /// Block i of the destination, on the rank `root`, gets source i.
    Future gather(const Regions& sources, const Region& destination, std::size_t root = 0) const;

    /// Block i of every destination gets source i.
    Future allGather(const Regions& sources, const Regions& destinations) const;

    /// Block i of destination j gets block j of source i.
    Future allToAll(const Regions& sources, const Regions& destinations) const;

    /// The destination, on the rank `root`, gets the sources combined element by element.
    Future reduce(const Regions& sources, const Region& destination, Operator op, std::size_t root = 0) const;

    /// Every destination gets the sources combined element by element, with the same bits.
    Future allReduce(const Regions& sources, const Regions& destinations, Operator op) const;

    /// Destination i gets block i of the sources combined element by element.
    Future reduceScatter(const Regions& sources, const Regions& destinations, Operator op) const;

    /// Destination i gets sources 0 to i combined element by element.
    Future scan(const Regions& sources, const Regions& destinations, Operator op) const;

private:
    friend detail::Internals;
    struct State;

    std::shared_ptr<const State> _state;
};

// NOLINTEND(modernize-use-nodiscard)

} // namespace jcl
