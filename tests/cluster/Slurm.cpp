#include <tests/cluster/Slurm.h>

#include <Poco/Environment.h>
#include <fmt/core.h>

#include <csignal>

namespace jcl::test {

Slurm::Slurm(const Network& network) {
    const std::string home = _folder.path();
    std::filesystem::permissions(home, std::filesystem::perms(0755));
    std::filesystem::permissions(_folder.write("munge.key", std::string(64, 'k')), std::filesystem::perms(0600));
    std::string nodes;
    for (std::size_t i = 0; i < 3; ++i)
        nodes += fmt::format("NodeName=n{0} NodeHostname=n{0} NodeAddr={1} CPUs=4 Gres={2}\n", i, Network::address(i),
                             i < 2 ? "gpu:a:3" : "gpu:a:2,gpu:b:1");
    _folder.write("gres.conf", "NodeName=n[0-1] Name=gpu Type=a File=/dev/zero,/dev/full,/dev/random\n"
                               "NodeName=n2 Name=gpu Type=a File=/dev/zero,/dev/full\n"
                               "NodeName=n2 Name=gpu Type=b File=/dev/random\n");
    _folder.write("slurm.conf",
                  fmt::format(R"(ClusterName=test
SlurmctldHost={1}({2})
SlurmUser=root
AuthInfo=socket={0}/munge.socket
StateSaveLocation={0}
SlurmdSpoolDir={0}/spool-%n
SlurmctldPidFile={0}/controller.pid
SlurmdPidFile={0}/%n.pid
SlurmctldDebug=quiet
SlurmdDebug=quiet
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,bf_interval=1
GresTypes=gpu
{3}PartitionName=all Nodes=ALL Default=YES
)",
                              home, Poco::Environment::nodeName().substr(0, Poco::Environment::nodeName().find('.')),
                              Network::address(0), nodes));
    _daemons.emplace_back(Words{"/bin/sh", "-c",
                                R"(cd "$0"; exec munged --foreground --force --socket="$0/munge.socket" \
        --key-file=munge.key --pid-file=munge.pid --seed-file=munge.seed 2>munge.log)",
                                home});
    EXPECT_TRUE(eventually([&] { return std::filesystem::exists(home + "/munge.socket"); }));
    const system::ChildProcess::Setup setup{{{"SLURM_CONF", configuration()}}};
    _daemons.emplace_back(Words{"/usr/sbin/slurmctld", "-D"}, setup);
    for (std::size_t i = 0; i < 3; ++i) {
        const Namespace::Visit visit = network.visit(i);
        _daemons.emplace_back(Words{"/usr/sbin/slurmd", "-D", "-N", fmt::format("n{}", i)}, setup);
    }
    awaitIdle();
}

void Slurm::awaitIdle() const {
    EXPECT_TRUE(eventually([this] { return ask({"sinfo", "--noheader", "--format=%D %T"}) == "3 idle\n"; }));
}

Slurm::~Slurm() {
    std::ignore = ask({"scancel", "--user=root"});
    EXPECT_TRUE(eventually([this] { return ask({"squeue", "--noheader"}).empty(); }));
    for (; !_daemons.empty(); _daemons.pop_back())
        _daemons.back().stop(SIGKILL);
}

std::string Slurm::ask(const Words& command) const {
    return runCommand(command, {{"SLURM_CONF", configuration()}}).out;
}

} // namespace jcl::test
