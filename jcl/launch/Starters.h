#pragma once

#include <string>
#include <vector>

namespace jcl::launch {

using Words = std::vector<std::string>;

/// A command line that runs a program on some nodes, and joins their standard input and output to its own.
struct Starter {
    Words command;
    Words nodes;                 ///< As their replies name them.
    bool gpusAreGranted = false; ///< A node may use only those that it has been told of.
    bool carriesInput = true;    ///< Open MPI 4 hangs if it is to feed all ranks.
};

// These throw jcl::Error if their tool is missing. `options` are the user's for that tool.

/// One for each host.
std::vector<Starter> sshStarters(const Words& hosts, const Words& options, const Words& program);

/// On each node of the present allocation. Throws if there is none.
Starter slurmStarter(const Words& options, const Words& program);

/// On so many ranks, which get JCL's settings and the search paths from this process's environment. If it `invites`,
/// they also get an invitation.
Starter mpiStarter(std::size_t ranks, const Words& options, const Words& program, bool invites);

} // namespace jcl::launch
