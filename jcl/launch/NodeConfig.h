#pragma once

#include <string>
#include <vector>

namespace jcl::launch {

// `jcl launch` talks with `jcl node` through the standard input and output that Slurm, MPI or ssh carries, with a line
// of JSON each way. So the key is on no command line, and in no file on a node.

/// The environment variable that carries the `NodeConfig` where standard input cannot.
inline constexpr const char* configVariable = "JCL_INVITATION";

/// What `jcl launch` tells a node, so that the node can start its worker.
struct NodeConfig {
    std::string key;                    ///< The text of the key file.
    std::vector<std::string> addresses; ///< Of the launcher's machine.
    std::vector<std::string> flags;     ///< For the worker.
    bool gpusAreGranted = false;

    [[nodiscard]] std::string line() const;
    /// Throws jcl::Error.
    static NodeConfig parse(const std::string& line);
};

/// A node's answer to `NodeConfig`.
struct NodeReply {
    std::string node;
    std::string worker;  ///< As "host:port". Empty if it has not started.
    std::string failure; ///< Why the worker has not started.

    [[nodiscard]] std::string line() const;
    /// Throws jcl::Error.
    static NodeReply parse(const std::string& line);
};

/// This machine's addresses other than loopback, IPv4 first. A non-empty `interface` limits them to that interface.
std::vector<std::string> ownAddresses(const std::string& interface = {});

} // namespace jcl::launch
