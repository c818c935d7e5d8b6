#pragma once

#include <jcl/system/ChildProcess.h>
#include <tests/cluster/Rig.h>

#include <list>

namespace jcl::test {

/// An sshd on each host of the network but the first, which lets this user in with the tests' environment.
/// Each has a host name of its own, by which Open MPI tells machines apart.
class Sshd {
public:
    Sshd(const Network& network, const std::string& temporary);

    /// For `ssh -F`.
    [[nodiscard]] std::string configuration() const { return _folder.path() / "ssh_config"; }

private:
    TempFolder _folder;
    std::list<system::ChildProcess> _servers;
};

} // namespace jcl::test
