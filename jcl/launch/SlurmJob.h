#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace jcl::launch {

/// What Slurm has granted to a job, or to one component of a heterogeneous job.
struct SlurmComponent {
    using Gpus = std::map<std::string, std::size_t>; ///< Counts by GPU type, which may be "". No count is 0.

    struct Node {
        std::string name;
        Gpus gpus;
    };

    std::optional<std::string> group; ///< Its number for `--het-group`, if it is one of several.
    std::string list;                 ///< The nodes, in Slurm's short form.
    std::vector<Node> nodes;
    bool managesGpus = false;   ///< Slurm knows of GPUs on its nodes, granted or not.
    bool namesGpuTypes = false; ///< The job's request names GPU types.
};

/// Asks Slurm about the allocation in which this process runs. Throws jcl::Error if there is none.
std::vector<SlurmComponent> presentSlurmJob();

} // namespace jcl::launch
