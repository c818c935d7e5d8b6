#pragma once

#include <string>
#include <vector>

namespace jcl::launch {

// `jcl launch` talks with `jcl node` through the standard input and output that Slurm, MPI or ssh carries, with a line
// of JSON each way. So the key is on no command line, and in no file on a node.

/// Holds the invitation where the input cannot.
inline constexpr const char* configVariable = "JCL_INVITATION";

struct NodeConfig {
    std::string key;                    ///< The text of its file.
    std::vector<std::string> addresses; ///< Of the launcher's machine.
    std::vector<std::string> flags;     ///< For the worker.
    bool gpusAreGranted = false;

    [[nodiscard]] std::string line() const;
    /// Throws jcl::Error.
    static NodeConfig parse(const std::string& line);
};

struct Reply {
    std::string node;
    std::string worker;  ///< As "host:port". Empty if it has not started.
    std::string failure; ///< Why not.

    [[nodiscard]] std::string line() const;
    /// Throws jcl::Error.
    static Reply parse(const std::string& line);
};

/// This machine's addresses apart from loopback, those of IPv4 first. Unless `interface` is empty, only that one's.
std::vector<std::string> ownAddresses(const std::string& interface = {});

} // namespace jcl::launch
