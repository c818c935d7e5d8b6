#pragma once

#include <jcl/launch/NodeConfig.h>
#include <jcl/launch/WorkerProcess.h>

#include <optional>

namespace jcl::launch {

/// Confines this process, and those that it starts, to its part of the cores: its even share among the MPI ranks on
/// this machine, unless mpirun has bound it. Under Slurm its CPU device takes no more than were granted.
void takeOwnCores();

/// The worker of one node under `jcl launch`. It lives as long as this object.
class Node {
public:
    /// `devices` is this machine's own filter. A failure shows in the reply.
    Node(const NodeConfig& config, const std::string& devices);

    [[nodiscard]] const Reply& reply() const { return _reply; }

private:
    std::optional<WorkerProcess> _worker;
    Reply _reply;
};

} // namespace jcl::launch
