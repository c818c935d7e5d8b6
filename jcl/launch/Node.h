#pragma once

#include <jcl/launch/NodeConfig.h>
#include <jcl/launch/WorkerProcess.h>

#include <optional>

namespace jcl::launch {

/// Confines this process and its children to an equal share of the cores among the MPI ranks on this machine, unless
/// mpirun has already bound it. Under Slurm, the CPU device uses no more cores than were granted.
void takeOwnCores();

/// The worker that `jcl launch` starts on one node. The worker lives as long as this object.
class Node {
public:
    /// `devices` is this machine's own filter. A failure shows in the reply.
    Node(const NodeConfig& config, const std::string& devices);

    [[nodiscard]] const NodeReply& reply() const { return _reply; }

private:
    std::optional<WorkerProcess> _worker;
    NodeReply _reply;
};

} // namespace jcl::launch
