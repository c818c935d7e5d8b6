#pragma once

#include <jcl/plan/policy/Balancer.h>
#include <jcl/plan/policy/Layout.h>

#include <functional>

namespace jcl::plan {

/// Maps a job's steps onto a layout, whatever the job's range and slices. A mapping may have no layout.
class LayoutMapping {
public:
    LayoutMapping() = default;

    /// Maps onto the newest layout of the job's sliced buffers that covers most of the job.
    LayoutMapping(const GridView& grid, const Work& work);

    /// Maps onto a new layout with that partition.
    LayoutMapping(const GridView& grid, PolicyState& state, const Work& work, const Partition& partition, bool exact);

    [[nodiscard]] const Layout* layout() const { return _layout.get(); }
    [[nodiscard]] bool exact() const { return _layout && _layout->exact(); }

    /// Whether the job covers only a part of the layout.
    [[nodiscard]] bool isPart() const { return _layout && _length < 0.97 * static_cast<double>(_layout->_steps); }

    /// Each device gets the units whose data it has. Empty if there is no layout.
    [[nodiscard]] Partition partition(const Work& work) const;

    /// Returns the layout's partition for the job, unless a review is due and the partition from `propose` wins it. The
    /// mapping then changes to a new layout with the proposed partition.
    Partition keepOrMove(const GridView& grid, PolicyState& state, const JobView& job,
                         const std::function<Partition(const Balancer&)>& propose);

    /// Records the layout, or that there is none, in the hints of the job's sliced buffers.
    void apply(PolicyState& state, const Work& work) const;

private:
    std::shared_ptr<Layout> _layout;
    double _first = 0;  // the job's first step, in the layout's steps
    double _length = 0; // the job's length, in the layout's steps
};

} // namespace jcl::plan
