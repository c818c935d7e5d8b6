#pragma once

#include <jcl/system/ChildProcess.h>
#include <tests/cluster/Rig.h>

#include <list>

namespace jcl::test {

/// A Slurm whose controller and node n0 are on the network's first host, and n1 and n2 on the others. Each node has
/// four CPUs and what passes for three GPUs. They are of the type a, but for one of the type b on n2.
class Slurm {
public:
    explicit Slurm(const Network& network);
    Slurm(const Slurm&) = delete;
    Slurm& operator=(const Slurm&) = delete;
    ~Slurm();

    /// For SLURM_CONF.
    [[nodiscard]] std::string configuration() const { return _folder.path() / "slurm.conf"; }

    /// Waits until no job holds a node.
    void awaitIdle() const;

private:
    [[nodiscard]] std::string ask(const Words& command) const;

    TempFolder _folder;
    std::list<system::ChildProcess> _daemons;
};

} // namespace jcl::test
