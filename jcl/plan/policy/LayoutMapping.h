#pragma once

#include <jcl/plan/policy/JobView.h>
#include <jcl/plan/policy/Layout.h>

namespace jcl::plan {

/// Maps a job's steps onto a layout, whatever the job's range and slices. A mapping may have no layout.
class LayoutMapping {
public:
    LayoutMapping() = default;

    /// Maps onto the newest layout of the job's sliced buffers that covers most of the job.
    LayoutMapping(const GridView& grid, const Work& work);

    /// Maps onto a new layout with that partition.
    LayoutMapping(PolicyState& state, const Work& work, const Partition& partition, bool exact);

    [[nodiscard]] const Layout* layout() const { return _layout.get(); }
    [[nodiscard]] bool exact() const { return _layout && _layout->exact; }

    /// Whether the job covers only a part of the layout.
    [[nodiscard]] bool isPart() const { return _layout && _length < 0.97 * static_cast<double>(_layout->steps); }

    /// Each device gets the units whose data it has. Empty if there is no layout.
    [[nodiscard]] Partition partition(const Work& work) const;

    /// Records the layout, or that there is none, in the hints of the job's sliced buffers.
    void apply(PolicyState& state, const Work& work) const;

private:
    std::shared_ptr<Layout> _layout;
    double _first = 0;  // the job's first step, in the layout's steps
    double _length = 0; // the job's length, in the layout's steps
};

/// The partition of `work` in which each device gets the units whose data it has after running those parts of `model`.
Partition partitionLike(const Work& model, const Partition& parts, const Work& work);

} // namespace jcl::plan
