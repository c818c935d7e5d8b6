#pragma once

#include <jcl/jcl.h>
#include <jcl/launch/LocalCluster.h>

#include <algorithm>

namespace jcl::test {

/// Three workers, which all the tests share.
inline const launch::LocalCluster& threeWorkers() {
    static launch::LocalCluster cluster;
    while (cluster.workers().size() < 3)
        cluster.add();
    return cluster;
}

inline const Grid& gridOfThree() {
    static const Grid grid = Grid::open(threeWorkers().options());
    return grid;
}

inline auto devicesUsedIn(const Report& report) {
    return std::ranges::count_if(report.devices(), [](const DeviceReport& device) { return device.items() > 0; });
}

inline std::uint64_t bytesMovedIn(const Report& report) {
    std::uint64_t bytes = 0;
    for (const DeviceReport& device : report.devices())
        bytes += device.bytesIn() + device.bytesOut();
    return bytes;
}

} // namespace jcl::test
