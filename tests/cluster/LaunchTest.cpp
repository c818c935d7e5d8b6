// jcl launch with a real sshd, Open MPI and Slurm.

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

TEST_F(Launch, UnderMpiOnSeveralHosts) {
    const Sshd sshd(*network, temporary());
    environment["OMPI_MCA_plm_rsh_args"] = "-F " + sshd.configuration();
    environment["OMPI_MCA_btl"] = "self,tcp"; // the hosts share their name, by which Open MPI names shared memory
    environment["OMPI_MCA_orte_keep_fqdn_hostnames"] = "1";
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

TEST_F(Launch, MistakesAreNamed) {
    const std::vector<std::pair<Words, std::string>> cases{
        {{"--slurm"}, "works inside an allocation"},
        {{"--slurm", "--mpi", "2"}, "exclude each other"},
        {{"--replicated"}, "--replicated needs --mpi"},
        {{"--mpi", "0"}, "a number of ranks from 1"},
        {{"--ssh", ","}, "takes the names of hosts"},
        {{"--ssh", "a", "--workers", "b"}, "makes its own workers"},
        {{"--mpi", "1", "--interface", "nothing"}, "no IPv4 address on the interface 'nothing'"}};
    for (const auto& [flags, message] : cases)
        EXPECT_THAT(launch(flags, {"true"}).err, HasSubstr(message));
    EXPECT_THAT(processes(), IsEmpty());
}

} // namespace
} // namespace jcl::test
