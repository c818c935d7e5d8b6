#pragma once

#include <jcl/plan/geometry/Partition.h>

#include <set>

namespace jcl::plan {

/// Where the jobs of a sequence of commands run.
struct Strategy {
    DeviceId home;                      ///< Runs the jobs that do not split.
    Partition parts;                    ///< Of the sequence's first job. The others are cut where its data is.
    std::set<std::size_t> unsplit = {}; ///< The kernels that run at home although they could split.

    bool operator==(const Strategy&) const = default;
};

} // namespace jcl::plan
