#pragma once

#include <jcl/Grid.h>
#include <jcl/launch/LocalCluster.h>

#include <string>
#include <thread>

namespace jcl::benchmarks {

/// CPU workers that are unequal by real means. With 15 cores or more they are pinned to 1, 2, 4 and 8 of them. With
/// fewer there are two on a core each, and one shares its core with a busy loop. It needs two cores.
class UnequalCluster {
public:
    UnequalCluster();

    /// A grid of all the workers that has run nothing yet.
    [[nodiscard]] Grid open() const { return Grid::open(_cluster.options()); }

    [[nodiscard]] const launch::LocalCluster& workers() const { return _cluster; }

    /// How the workers were made unequal.
    [[nodiscard]] const std::string& description() const { return _description; }

private:
    launch::LocalCluster _cluster;
    std::string _description;
    std::jthread _busyLoop;
};

} // namespace jcl::benchmarks
