#pragma once

#include <jcl/Options.h>
#include <jcl/launch/OneTimeKey.h>
#include <jcl/launch/WorkerProcess.h>

#include <deque>
#include <string>

namespace jcl::launch {

/// A set of workers on this machine that share a one-time key. The destructor stops them and deletes the key.
class LocalCluster {
public:
    WorkerProcess& add(WorkerSetup setup = {});

    [[nodiscard]] const std::deque<WorkerProcess>& workers() const { return _workers; }

    [[nodiscard]] std::string keyFile() const { return _key.file(); }

    /// The settings "workers" and "key-file" with which `Grid::open` reaches these workers.
    [[nodiscard]] Options options() const;

private:
    OneTimeKey _key;
    std::deque<WorkerProcess> _workers;
};

} // namespace jcl::launch
