#pragma once

#include <jcl/plan/policy/Balancer.h>
#include <jcl/plan/policy/Layout.h>

#include <functional>

namespace jcl::plan {

/// Where a job's steps fall in a layout, whatever its range and its slices. It may have none.
class LayoutMapping {
public:
    LayoutMapping() = default;

    /// In the newest layout of the job's sliced buffers that covers most of the job.
    LayoutMapping(const GridView& grid, const Work& work);

    /// In a new layout of that partition.
    LayoutMapping(const GridView& grid, PolicyState& state, const Work& work, const Partition& partition, bool exact);

    [[nodiscard]] const Layout* layout() const { return _layout.get(); }
    [[nodiscard]] bool exact() const { return _layout && _layout->exact(); }

    /// Whether the job covers only a part of the layout.
    [[nodiscard]] bool isPart() const { return _layout && _length < 0.97 * static_cast<double>(_layout->_steps); }

    /// Each device gets the units whose data it has. Empty if there is no layout.
    [[nodiscard]] Partition partition(const Work& work) const;

    /// The partition for a job that keeps the layout, unless a review is due and the one that `propose` gives wins it.
    /// The fit then becomes that of a new layout.
    Partition keepOrMove(const GridView& grid, PolicyState& state, const JobView& job,
                         const std::function<Partition(const Balancer&)>& propose);

    /// Gives the job's sliced buffers the layout, or none.
    void apply(PolicyState& state, const Work& work) const;

private:
    std::shared_ptr<Layout> _layout;
    double _first = 0;  // the job's first step, in the layout's steps
    double _length = 0; // of all its steps, likewise
};

} // namespace jcl::plan
