#pragma once

#include <jcl/launch/NodeConfig.h>
#include <jcl/launch/OneTimeKey.h>
#include <jcl/launch/Starters.h>
#include <jcl/system/ChildProcess.h>

#include <functional>
#include <list>

namespace jcl::launch {

/// A set of workers started by Slurm, MPI or ssh, with a one-time key. The destructor stops them and deletes the key.
class RemoteCluster {
public:
    /// The starters run `jcl node`. Fills in `config.key`. `check` is called while nodes are awaited, and may throw.
    RemoteCluster(const std::vector<Starter>& starters, NodeConfig config, const std::function<void()>& check);

    /// For each node that has no worker, its name and the reason.
    [[nodiscard]] const Words& failures() const { return _failures; }
    [[nodiscard]] const Words& workers() const { return _workers; }
    [[nodiscard]] std::string keyFile() const { return _key.file(); }

private:
    /// The running ssh, srun or mpirun processes. A node ends when its input is closed or its tool ends.
    struct Tools : std::list<system::ChildProcess> {
        ~Tools();
        bool carryInput = true;
    };

    void collect(const Starter& starter, system::ChildProcess& tool, std::chrono::steady_clock::time_point deadline,
                 const std::function<void()>& check);

    OneTimeKey _key;
    Tools _tools;
    Words _workers;
    Words _failures;
};

} // namespace jcl::launch
