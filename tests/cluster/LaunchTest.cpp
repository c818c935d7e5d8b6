// jcl launch with a real sshd, Open MPI and Slurm.

#include <jcl/system/Cores.h>
#include <tests/cluster/Slurm.h>
#include <tests/cluster/Sshd.h>
#include <tests/support/Vendors.h>

#include <csignal>
#include <fstream>
#include <sys/wait.h>

namespace jcl::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class Launch : public OnHosts {
protected:
    /// The names of JCL's processes that this test has led to. An executor has its worker's command line.
    [[nodiscard]] Words processes() const {
        Words found;
        for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
            const auto text = [&](const char* name) {
                std::string bytes;
                std::getline(std::ifstream(entry.path() / name), bytes, '\1');
                return bytes;
            };
            if (text("comm").starts_with("jcl") && text("environ").find(temporary()) != std::string::npos)
                found.push_back(text("cmdline"));
        }
        return found;
    }

    void expectAllGone() const {
        EXPECT_TRUE(eventually([this] { return processes().empty(); })) << testing::PrintToString(processes());
        for (const auto& entry : std::filesystem::recursive_directory_iterator(temporary()))
            EXPECT_THAT(entry.path().filename().string(), Not(testing::StartsWith("jcl")));
    }

    /// Runs until it is stopped, once it has saved the key.
    [[nodiscard]] Words waiter() const {
        return {"sh", "-c", R"(cp "$JCL_KEY_FILE" "$0.new"; mv "$0.new" "$0"; exec sleep 100)", savedKey()};
    }
    [[nodiscard]] std::string savedKey() const { return folder.path() / "key"; }

    void expectKeyOnNoCommandLine() const {
        ASSERT_TRUE(eventually([this] { return std::filesystem::exists(savedKey()); }));
        const std::string key = readFile(savedKey());
        const std::string lines = runCommand({"sh", "-c", "cat /proc/[0-9]*/cmdline"}).out;
        EXPECT_THAT(lines, HasSubstr("jcl-worker"));
        EXPECT_THAT(lines, Not(HasSubstr(key.substr(key.size() - 40, 32))));
    }

    void expectCleanEndAfter(int signal, Words flags) const {
        flags.insert(flags.begin(), {built("jcl"), "launch"});
        flags.emplace_back("--");
        std::ranges::copy(waiter(), std::back_inserter(flags));
        system::ChildProcess launcher(flags, {environment});
        expectKeyOnNoCommandLine();
        EXPECT_GE(processes().size(), 5);
        launcher.stop(signal);
        EXPECT_EQ(WEXITSTATUS(launcher.status().value()), 128 + signal);
        expectAllGone();
    }

    /// An executable shell script in the test's folder.
    [[nodiscard]] std::string script(const std::string& name, const std::string& text) const {
        const std::string path = folder.write(name, "#!/bin/sh\n" + text + "\n");
        std::filesystem::permissions(path, std::filesystem::perms::owner_all);
        return path;
    }

    const Words saxpy{built("sample-saxpy"), "10007"};
    const std::string twoHosts = Network::address(1) + "," + Network::address(2);
};

TEST_F(Launch, OverSsh) {
    const Sshd sshd(*network, temporary());
    const Words options{"--pass=-F", "--pass=" + sshd.configuration()};
    const auto with = [&](Words flags) {
        flags.insert(flags.end(), options.begin(), options.end());
        return flags;
    };
    CommandResult result = launch(with({"--ssh", twoHosts, "--ports=7500-7599"}), saxpy);
    EXPECT_EQ(result.status, 0) << result.err;
    EXPECT_THAT(result.out, ContainsRegex(R"(\(10.74.20.2:7500.*\(10.74.20.3:7500.*are right)"));
    expectAllGone();

    result = launch(with({"--ssh", "10.74.20.1," + twoHosts}), saxpy); // the first has no sshd
    EXPECT_EQ(result.status, 0);
    EXPECT_THAT(result.err, HasSubstr("warning: 10.74.20.1 has no worker: ssh ended with status 255"));
    result = launch(with({"--ssh", twoHosts, "--remote-jcl", "/no where/jcl';echo hello;'"}), saxpy);
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, testing::AllOf(HasSubstr("10.74.20.3 has no worker: ssh ended with status 127"),
                                           Not(HasSubstr("hello\n"))));
    EXPECT_EQ(launch(with({"--ssh", "10.74.20.1,10.74.20.2", "--require", "all"}), saxpy).status, 1);
    expectCleanEndAfter(SIGINT, with({"--ssh", twoHosts}));
}

TEST_F(Launch, OverIpv6Alone) {
    if (!std::filesystem::exists("/proc/sys/net/ipv6"))
        GTEST_SKIP() << "this kernel has no IPv6";
    const Sshd sshd(*network, temporary());
    const auto renumber = [&](const std::string& prefix) {
        for (const std::size_t host : {0, 1, 2}) {
            const Namespace::Visit visit = network->visit(host);
            ASSERT_EQ(runCommand({"sh", "-ec", "ip address flush dev uplink; ip address add $0/64 dev uplink nodad",
                                  prefix + std::to_string(host + 1)})
                          .status,
                      0);
        }
    };
    renumber("fd74::");
    CommandResult result = launch({"--ssh", "fd74::2,fd74::3", "--pass=-F", "--pass=" + sshd.configuration()}, saxpy);
    EXPECT_THAT(result.out, ContainsRegex(R"(\(\[fd74::2]:.*\(\[fd74::3]:.*are right)")) << result.err;

    renumber("fe80::");
    result = launch({"--ssh", "fe80::2%uplink", "--pass=-F", "--pass=" + sshd.configuration()}, {"true"});
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, HasSubstr("no route to the launcher at fe80::1; link-local"));
}

TEST_F(Launch, LeavesThePageToTheMachinesOwnWorker) {
    environment["JCL_HTTP"] = "on";
    EXPECT_EQ(launch({"--local=2"}, {"true"}).status, 0);
}

TEST_F(Launch, UnderMpi) {
    CommandResult result = launch({"--mpi", "2"}, saxpy);
    EXPECT_EQ(result.status, 0) << result.err;
    EXPECT_THAT(result.out, ContainsRegex(R"(\(127.0.0.1:.*\(127.0.0.1:.*are right)"));
    EXPECT_EQ(launch({"--mpi", "1"}, {"sh", "-c", "exit 7"}).status, 7);
    expectCleanEndAfter(SIGINT, {"--mpi", "2"});

    const Vendors simulator(false, true); // which is no CPU, so the first rank alone gets it
    environment["OCL_ICD_VENDORS"] = simulator.path();
    result = launch({"--mpi", "2"}, {built("jcl"), "devices"});
    EXPECT_EQ(result.status, 0);
    EXPECT_THAT(result.err, HasSubstr("rank 1 has no worker"));
}

TEST_F(Launch, NeedsNothingThatOpenMpi5Lacks) {
    const std::string path = std::getenv("PATH");
    std::ignore =
        script("mpirun", R"(case " $* " in *" --quiet "*) exit 213;; esac; PATH=${PATH#*:} exec mpirun "$@")");
    environment["PATH"] = folder.path().string() + ":" + path;
    const std::string jcl = script("jcl", "unset OMPI_MCA_orte_bound_at_launch; exec " + built("jcl") + R"( "$@")");
    environment["OMP_NUM_THREADS"] = ""; // which nproc would print
    const auto coresOfARank = [&](const std::string& binding) {
        const CommandResult result = launch(
            {"--mpi=2", "--replicated", "--remote-jcl", jcl, "--pass=--bind-to", "--pass=" + binding}, {"nproc"});
        EXPECT_EQ(result.status, 0) << result.err;
        return result.out;
    };
    EXPECT_EQ(coresOfARank("none"), std::to_string(system::shareOfCores(0, 2).size()) + "\n");
    const std::string bound = runCommand({"mpirun", "-n", "1", "--bind-to", "socket", "nproc"}, environment).out;
    EXPECT_EQ(coresOfARank("socket:overload-allowed"), bound);
}

TEST_F(Launch, UnderMpiOnSeveralHosts) {
    const Sshd sshd(*network, temporary());
    environment["OMPI_MCA_plm_rsh_args"] = "-F " + sshd.configuration();
    environment["OMPI_MCA_btl"] = "self,tcp";
    environment["OMPI_MCA_orte_keep_fqdn_hostnames"] = "1";
    environment["PRTE_MCA_plm_ssh_args"] = environment["OMPI_MCA_plm_rsh_args"]; // for Open MPI 5
    CommandResult result = launch({"--mpi", "2", "--host", twoHosts}, saxpy);
    EXPECT_EQ(result.status, 0) << result.err;
    EXPECT_THAT(result.out, ContainsRegex(R"(\(10.74.20.2:.*\(10.74.20.3:.*are right)"));
    result = launch({"--mpi", "2", "--host", twoHosts, "--replicated"}, {built("cluster_program"), "random", "2"});
    EXPECT_EQ(result.out, "right\n") << result.err;
    EXPECT_GT(network->bytesSent(1), 10'000'000);
    expectAllGone();
}

TEST_F(Launch, UnderSlurm) {
    const Slurm slurm(*network);
    const Vendors vendors(true, true);
    environment["SLURM_CONF"] = slurm.configuration();
    environment["PATH"] = std::string(JCL_BIN_DIR ":") + std::getenv("PATH");
    const auto allocated = [&](Words words, const Words& command) {
        words.insert(words.begin(), "salloc");
        words.insert(words.end(), {"jcl", "launch", "--slurm", "--"});
        words.insert(words.end(), command.begin(), command.end());
        return runCommand(words, environment);
    };
    const CommandResult result = allocated({"--nodes=3"}, saxpy);
    EXPECT_EQ(result.status, 0) << result.err;
    EXPECT_THAT(result.out, ContainsRegex(R"(\(127.0.0.1:.*\(10.74.20.2:.*\(10.74.20.3:.*are right)"));

    environment["OCL_ICD_VENDORS"] = vendors.path();
    EXPECT_THAT(allocated({"--nodes=1", "--cpus-per-task=1"}, {"jcl", "devices"}).out,
                testing::AllOf(ContainsRegex(" cpu .* 1  "), Not(HasSubstr("Oclgrind"))));
    EXPECT_THAT(allocated({"--nodes=1", "--cpus-per-task=2", "--gres=gpu:1"}, {"jcl", "devices"}).out,
                testing::AllOf(ContainsRegex(" cpu .* 2  "), HasSubstr("Oclgrind")));

    Words batch{"sbatch", "--parsable", "--output=" + temporary() + "/out", JCL_SOURCE_DIR "/share/jcl.sbatch"};
    std::ranges::copy(waiter(), std::back_inserter(batch));
    const std::string job = runCommand(batch, environment).out;
    expectKeyOnNoCommandLine();
    EXPECT_EQ(runCommand({"scancel", job.substr(0, job.find('\n'))}, environment).status, 0);
    expectAllGone();
}

TEST_F(Launch, UsesAllThatSlurmGranted) {
    const Slurm slurm(*network);
    environment["SLURM_CONF"] = slurm.configuration();
    // In place of a worker, each node answers with the numbers of its CPUs and GPUs.
    const std::string node = script("node", R"sh(read -r _
gpus=$(echo "$SLURM_STEP_GPUS" | tr , ' ' | wc -w)
printf '{"node":"%s","worker":"cpus%s-gpus%s","failure":""}\n' "$SLURMD_NODENAME" "$SLURM_CPUS_ON_NODE" "$gpus"
read -r _; exit 0)sh");
    const std::vector<std::pair<Words, std::string>> cases{
        {{"--nodes=1", "--ntasks=4", "--ntasks-per-gpu=2"}, "cpus4-gpus2\n"},
        {{"--nodelist=n[0-1]", "--ntasks-per-node=3", "--gpus-per-task=1"}, "cpus3-gpus3\ncpus3-gpus3\n"},
        {{"--nodes=2", "--ntasks=5", "--gpus-per-task=1"}, "cpus2-gpus2\ncpus3-gpus3\n"},
        {{"--nodelist=n[0-1]", "--exclusive", "--gres=gpu:1"}, "cpus4-gpus3\ncpus4-gpus3\n"},
        {{"--nodes=3", "--exclusive"}, "cpus4-gpus3\ncpus4-gpus3\ncpus4-gpus3\n"},
        {{"--nodes=1", "--gres=gpu:a:2,gpu:b:1"}, "cpus1-gpus3\n"}};
    for (auto [command, granted] : cases) {
        SCOPED_TRACE(testing::PrintToString(command));
        command.insert(command.begin(), "salloc");
        command.insert(command.end(), {built("jcl"), "launch", "--slurm", "--remote-jcl", node, "--", "sh", "-c",
                                       R"(echo "$JCL_WORKERS" | tr , '\n' | sort)"});
        const CommandResult result = runCommand(command, environment);
        EXPECT_EQ(result.out, granted) << result.err;
        slurm.awaitIdle();
    }

    // A heterogeneous job always queues, and under load Slurm may revoke such a job from `salloc` as it starts.
    const std::string output = folder.write("output", "");
    const std::string batch = script("batch", built("jcl") + " launch --slurm --remote-jcl " + node +
                                                  R"( -- sh -c 'echo "$JCL_WORKERS"' | tr , '\n' | sort)");
    const CommandResult result = runCommand({"sbatch", "--output=" + output, "--nodes=1", "--ntasks=2",
                                             "--gpus-per-task=a:1", ":", "--nodes=2", "--cpus-per-task=3", batch},
                                            environment);
    ASSERT_EQ(result.status, 0) << result.err;
    EXPECT_TRUE(eventually([&] { return readFile(output) == "cpus2-gpus2\ncpus3-gpus0\ncpus3-gpus0\n"; }))
        << readFile(output);
}

TEST_F(Launch, ARankHasAllTheGpusThatSlurmGranted) {
    const Slurm slurm(*network);
    environment["SLURM_CONF"] = slurm.configuration();
    const CommandResult ranks =
        runCommand({"salloc", "--nodelist=n1", "--ntasks=3", "--gpus-per-task=1", built("jcl"), "launch", "--mpi=1",
                    "--replicated", "--", "sh", "-c", "echo $SLURM_STEP_GPUS"},
                   environment);
    EXPECT_EQ(ranks.out, "0,1,2\n") << ranks.err;
}

TEST_F(Launch, TheBatchScriptOutlivesANode) {
    const Slurm slurm(*network);
    environment["SLURM_CONF"] = slurm.configuration();
    environment["PATH"] = std::string(JCL_BIN_DIR ":") + std::getenv("PATH");
    const std::string output = folder.write("output", "");
    const std::string program = script("program", R"(echo started; until [ -e "$0.go" ]; do sleep 0.05; done
JCL_WORKERS=${JCL_WORKERS%%,*} exec "$@")");
    const std::string shipped = JCL_SOURCE_DIR "/share/jcl.sbatch";
    Words batch{"sbatch", "--no-requeue", "--nodelist=n[0-1]", "--output=" + output, shipped, program};
    batch.insert(batch.end(), saxpy.begin(), saxpy.end());
    ASSERT_EQ(runCommand(batch, environment).status, 0);
    const auto says = [&](const char* text) {
        return eventually([&] { return readFile(output).find(text) != std::string::npos; });
    };
    ASSERT_TRUE(says("started")) << readFile(output);
    ASSERT_EQ(runCommand({"scontrol", "update", "nodename=n1", "state=down", "reason=test"}, environment).status, 0);
    ASSERT_EQ(runCommand({"squeue", "--noheader", "--format=%T %N"}, environment).out, "RUNNING n0\n");
    folder.write("program.go", "");
    EXPECT_TRUE(says("are right")) << readFile(output);
    expectAllGone();
}

TEST_F(Launch, TheRecipeForARestartGoesOnInANewAllocation) {
    const Slurm slurm(*network);
    environment["SLURM_CONF"] = slurm.configuration();
    environment["PATH"] = std::string(JCL_BIN_DIR ":") + std::getenv("PATH");
    const std::string page = readFile(JCL_SOURCE_DIR "/share/doc/recipes.md");
    for (const std::string name : {"heat.cl", "heat.json", "heat.sbatch"}) {
        const std::size_t begin = page.find('\n', page.find("```", page.find("`" + name + "`:"))) + 1;
        folder.write(name, page.substr(begin, page.find("```", begin) - begin));
    }
    const auto inFolder = [&](const std::string& command) {
        return runCommand({"sh", "-ec", "cd \"$0\"; " + command, folder.path()}, environment);
    };
    ASSERT_EQ(inFolder(R"sh(/usr/bin/python3 -c "import numpy as np; np.save('block.npy', np.random.rand(40, 30, 20))"
        jcl run heat.json --set rounds=20000 --save u=unbroken.npy
        sed -i 's/--resume/& --checkpoint-every 0/' heat.sbatch
        sbatch --parsable --nodelist=n[0-1] --output=first heat.sbatch >id
        until [ -e state/checkpoint ]; do sleep 0.01; done
        scancel --batch --signal=TERM $(cat id)
        sbatch --wait --dependency=afterany:$(cat id) --nodelist=n[0-1] --output=second heat.sbatch
        cmp unbroken.npy warm.npy)sh")
                  .status,
              0)
        << inFolder("cat first second").out;
    EXPECT_THAT(readFile(folder.path() / "first"), testing::HasSubstr("--resume goes on from the checkpoint"));
    EXPECT_THAT(readFile(folder.path() / "second"), testing::HasSubstr("of them before the checkpoint"));
    expectAllGone();
}

TEST_F(Launch, MistakesAreNamed) {
    const std::vector<std::pair<Words, std::string>> cases{
        {{"--slurm"}, "works inside an allocation"},
        {{"--slurm", "--mpi", "2"}, "exclude each other"},
        {{"--replicated"}, "--replicated needs --mpi"},
        {{"--present-as", "cpu"}, "--present-as"},
        {{"--mpi", "0"}, "a number of ranks from 1"},
        {{"--ssh", ","}, "takes the names of hosts"},
        {{"--ssh", "a", "--workers", "b"}, "makes its own workers"},
        {{"--mpi", "1", "--interface", "nothing"}, "no address on the interface 'nothing'"}};
    for (const auto& [flags, message] : cases)
        EXPECT_THAT(launch(flags, {"true"}).err, HasSubstr(message));
    EXPECT_THAT(processes(), IsEmpty());
}

} // namespace
} // namespace jcl::test
