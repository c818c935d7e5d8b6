#pragma once

#include <jcl/launch/Tools.h>

namespace jcl::launch {

/// A command line that runs a program on some nodes, and connects their standard input and output to its own.
struct Starter {
    std::string tool; ///< Its name in messages.
    Words command;
    Words nodes;                 ///< The names that the nodes give in their replies.
    bool gpusAreGranted = false; ///< A node may use only the GPUs that Slurm has granted to it.
    bool carriesInput = true;    ///< False for mpirun: Open MPI 4 hangs if it feeds input to all ranks.
};

// These throw jcl::Error if their tool is missing. `options` are the user's flags for the tool.

/// One starter for each host.
std::vector<Starter> sshStarters(const Words& hosts, const Words& options, const Words& program);

/// Starters that cover the current allocation's nodes, with all that was granted there. Throws outside an allocation.
std::vector<Starter> slurmStarters(const Words& options, const Words& program);

/// A starter for `ranks` ranks, which get JCL's settings and the search paths from this process's environment. With
/// `sendsConfig` they also get `configVariable`.
Starter mpiStarter(std::size_t ranks, const Words& options, const Words& program, bool sendsConfig);

} // namespace jcl::launch
