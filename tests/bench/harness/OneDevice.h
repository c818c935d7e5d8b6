#pragma once

#include <jcl/Grid.h>
#include <jcl/launch/LocalCluster.h>
#include <tests/bench/harness/Workers.h>

namespace jcl::benchmarks {

/// The first GPU, or without one the CPU: in this process, and behind a worker that lives as long as this object.
class OneDevice {
public:
    explicit OneDevice(bool hasGpu) {
        const DeviceType type = hasGpu ? DeviceType::Gpu : DeviceType::Cpu;
        _filter = filterFor(type) + ",count=1";
        _cluster.add(workerFor(type));
        _local = Grid::local(Options().set("devices", _filter));
    }

    [[nodiscard]] const Grid& local() const { return _local; }
    [[nodiscard]] Grid openWorker() const { return Grid::open(_cluster.options().set("devices", _filter)); }
    [[nodiscard]] const std::string& name() const { return _local.devices().front().name(); }

private:
    std::string _filter;
    launch::LocalCluster _cluster;
    Grid _local;
};

} // namespace jcl::benchmarks
