#pragma once

#include <jcl/launch/Tools.h>

namespace jcl::launch {

/// A command line that runs a program on some nodes, and joins their standard input and output to its own.
struct Starter {
    std::string tool; ///< Its name in messages.
    Words command;
    Words nodes;                 ///< As their replies name them.
    bool gpusAreGranted = false; ///< A node may use only those that it has been told of.
    bool carriesInput = true;    ///< Open MPI 4 hangs if it is to feed all ranks.
};

// These throw jcl::Error if their tool is missing. `options` are the user's for that tool.

/// One for each host.
std::vector<Starter> sshStarters(const Words& hosts, const Words& options, const Words& program);

/// On each node of the present allocation, with all that was granted there. Throws if there is none.
std::vector<Starter> slurmStarters(const Words& options, const Words& program);

/// On so many ranks, which get JCL's settings and the search paths from this process's environment. If it `invites`,
/// they also get an invitation.
Starter mpiStarter(std::size_t ranks, const Words& options, const Words& program, bool invites);

} // namespace jcl::launch
