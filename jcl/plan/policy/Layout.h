#pragma once

#include <jcl/plan/geometry/Partition.h>

namespace jcl::plan {

/// How the slices of some buffers lie on the devices: the partition of the job that created the layout, in its steps.
struct Layout {
    std::uint64_t number; ///< A newer layout has a higher one.
    bool exact;           ///< False if dynamic scheduling may have departed from the partition.
    bool measured;        ///< The partition came from measured speeds.
    std::uint64_t steps;
    std::uint64_t unitSteps;
    Partition parts;
};

} // namespace jcl::plan
