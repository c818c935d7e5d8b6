#include <jcl/system/ChildProcess.h>
#include <tests/cluster/Rig.h>
#include <tests/support/Seeds.h>

#include <fmt/core.h>

#include <csignal>
#include <sstream>

namespace jcl::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

class Replicated : public OnHosts {
protected:
    [[nodiscard]] CommandResult on(int ranks, const Words& command, Words flags = {}) const {
        flags.insert(flags.end(), {"--mpi", std::to_string(ranks), "--replicated"});
        return launch(flags, command);
    }

    /// What it prints apart from times and devices, and the file that it saves.
    [[nodiscard]] std::pair<std::string, std::string> resultsOf(const CommandResult& result) const {
        EXPECT_EQ(result.status, 0) << result.err;
        std::string text;
        std::istringstream lines(result.out);
        for (std::string line; std::getline(lines, line);) {
            if (!testing::Value(line, ContainsRegex("%| s$| s,|^Device")))
                text += line + '\n';
        }
        const std::string saved = std::filesystem::exists(picture) ? readFile(picture) : "";
        std::filesystem::remove(picture);
        return {text, saved};
    }

    const std::string program = built("cluster_program");
    const std::string picture = folder.path() / "picture.png";
};

TEST_F(Replicated, SamplesGiveTheOutputOfACentralHost) {
    unsigned turn = 0; // JCL_TEST_CASES=3 gives each sample every number of ranks
    const std::string samples = JCL_SOURCE_DIR "/samples/";
    for (Words command :
         std::vector<Words>{{"saxpy", "10007"},
                            {"matmul", "67", "139", "45"},
                            {"blackscholes", "10007"},
                            {"nbody", "263", "15"},
                            {"cg", "23"},
                            {"collectives", "10007"},
                            {"heat", picture, "53", "31", "171"},
                            {"mandelbrot", picture, "161", "97", "100"},
                            {"blur", samples + "blur/picture.png", picture, "3"},
                            {"kmeans", samples + "blur/picture.png", "--clusters", "4", "--picture", picture},
                            {"pca", samples + "matmul/a.npy", "--keep", "2"},
                            {"histogram", samples + "histogram/x.npy", "--bins", "9"},
                            {"openmp-kmeans", "20000"},
                            {"openmp-pca", "100"}}) {
        SCOPED_TRACE(command[0]);
        ++turn;
        command[0] = built("sample-" + command[0]);
        const auto central = resultsOf(launch({"--local", "2"}, command));
        for (const unsigned seed : seeds(1)) {
            const int ranks = std::array{2, 4, 1}.at((turn + seed) % 3);
            const auto [text, saved] = resultsOf(on(ranks, command));
            EXPECT_EQ(text, central.first) << ranks << " ranks";
            EXPECT_TRUE(saved == central.second) << ranks << " ranks";
        }
    }
    for (const int ranks : {1, 2, 4}) {
        const Words pi{built("sample-pi"), "1000000"};
        EXPECT_EQ(on(ranks, pi).out, launch({"--local", std::to_string(ranks)}, pi).out);
    }
}

TEST_F(Replicated, AJobFileIsSharedUnderEveryPolicy) {
    const auto run = [&](const std::string& policy) {
        return Words{built("jcl"),
                     "run",
                     std::string(JCL_SOURCE_DIR "/samples/blur/blur.json"),
                     "--save",
                     "result=" + picture,
                     "--json",
                     "--balance",
                     policy};
    };
    const std::string expected = resultsOf(runCommand(run("even"))).second;
    for (const char* policy : {"even", "proportional", "chunks"}) {
        const CommandResult result = on(2, run(policy));
        EXPECT_THAT(result.out, testing::AllOf(HasSubstr("rank 1"), testing::Not(ContainsRegex(R"("items": *0)"))));
        EXPECT_TRUE(resultsOf(result).second == expected) << policy;
    }
}

TEST_F(Replicated, AProgramWithSeedsAndFilesBehavesAsOneProcess) {
    const std::string log = folder.path() / "log";
    const auto nullMode = std::filesystem::status("/dev/null").permissions();
    std::string lines;
    for (const int run : {1, 2}) {
        const CommandResult result = runCommand({"sh", "-c", R"(echo 42 | "$@")", "sh", built("jcl"), "launch",
                                                 "--mpi=3", "--replicated", "--", "env", program, "seeded", log},
                                                environment);
        ASSERT_THAT(result.out, testing::MatchesRegex(fmt::format("seed [0-9]+, input 42, lines {}\n", run)))
            << result.err;
        EXPECT_EQ(result.err, "a remark\n");
        lines += result.out.substr(5, result.out.find(',') - 5) + '\n';
    }
    EXPECT_EQ(readFile(log), lines);
    EXPECT_EQ(readFile(log + ".folder/copy"), lines);
    EXPECT_EQ(std::filesystem::status("/dev/null").permissions(), nullMode);
    EXPECT_EQ(readFile(log + ".folder/log"), "once\nonce\n");
}

TEST_F(Replicated, CommandsInAnyOrderOnAttachedBuffersAreRight) {
    for (const unsigned seed : seeds(3)) {
        const Words command{program, "random", std::to_string(seed)};
        for (const CommandResult& result : {on(3, command), launch({"--local", "2"}, command)})
            EXPECT_EQ(result.out, "right\n") << result.err;
    }
    EXPECT_EQ(on(2, {program, "random", "2"}, {"--single-device", "--split=always"}).out, "right\n");
}

TEST_F(Replicated, PythonFindsTheDevices) {
    const CommandResult result =
        on(2, {"/usr/bin/python3", "-c", "import pyopencl; print(len(pyopencl.get_platforms()[0].get_devices()))"});
    EXPECT_EQ(result.out, "2\n") << result.err;
}

TEST_F(Replicated, TheDriverMayBeNamedInEachOfTheLoadersWays) {
    for (const std::string& vendors : Words{"pocl.icd", "/etc/OpenCL/vendors/pocl.icd", "libpocl.so.2"}) {
        environment["OCL_ICD_VENDORS"] = vendors;
        const CommandResult result = on(1, {built("jcl"), "devices"});
        EXPECT_THAT(result.out, HasSubstr("rank 0")) << vendors << result.err;
    }
}

TEST_F(Replicated, CallbacksComeAndKernelsPrintOnce) {
    const CommandResult result = on(2, {program, "events"});
    EXPECT_EQ(result.out, "before\nkernel 7\nafter\n") << result.err;
}

TEST_F(Replicated, EveryRankNamesTheFirstCommandThatDiffers) {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"scalar", "a launch of blend has other arguments or data on rank 1 than on rank 0"},
        {"attached", "a launch of blend has other arguments or data on rank 1 than on rank 0"},
        {"bytes", "a write of 40 bytes of buffer 2 has other bytes on rank 1 than on rank 0"},
        {"threads", "rank 0 has a launch of blend, and rank 1 has a fill of buffer 2"},
        {"status",
         "rank 0 has the end of the program with status 0, and rank 1 has the end of the program with status 2"},
        {"exit", "rank 0 has a launch of blend, and rank 1 has the end of the program"}};
    for (const auto& [how, message] : cases) {
        const CommandResult result = on(3, {program, "diverge", how});
        EXPECT_EQ(result.status, 1) << how;
        EXPECT_EQ(result.out, "");
        for (const int rank : {0, 1, 2})
            EXPECT_THAT(result.err,
                        ContainsRegex(fmt::format("rank {}: the ranks differ at command [0-9]+: {}", rank, message)));
        EXPECT_EQ(result.err.find("its own reason") != std::string::npos, how == "exit");
    }
    EXPECT_EQ(on(3, {program, "diverge", "not"}).status, 0);
    EXPECT_EQ(on(2, {program, "diverge", "bytes"}, {"--compare=commands"}).status, 0);
}

TEST_F(Replicated, ALostRankEndsTheRun) {
    const CommandResult result = on(3, {program, "diverge", "crash"});
    EXPECT_EQ(result.status, 128 + SIGKILL);
    EXPECT_THAT(result.err, ContainsRegex("rank 1 on .* is lost: Killed"));
    EXPECT_EQ(on(2, {program, "diverge", "abort"}).status, 128 + SIGABRT);
}

TEST_F(Replicated, TheStatusIsTheProgramsAndAChildIsRefused) {
    EXPECT_EQ(on(2, {built("sample-saxpy"), "0"}).status, 2);
    EXPECT_EQ(on(2, {"no-such-program"}).status, 127);
    EXPECT_THAT(on(2, {"sh", "-c", R"("$0"; true)", built("sample-saxpy")}).err, HasSubstr("a script must `exec`"));
}

TEST_F(Replicated, RanksThatDoNotFindEachOtherAreRefused) {
    // Under the mpirun of another version, each rank believes that it is the only one.
    const CommandResult result = on(1, {"env", "OMPI_COMM_WORLD_SIZE=2", "echo", "alone"});
    EXPECT_EQ(result.status, 1);
    EXPECT_EQ(result.out, "");
    EXPECT_THAT(result.err, HasSubstr("different versions of Open MPI"));
}

TEST_F(Replicated, NothingIsLeftAfterAnInterrupt) {
    system::ChildProcess launcher(
        {built("jcl"), "launch", "--mpi=2", "--replicated", "--", "sh", "-c", "echo $$; exec sleep 100"},
        {environment});
    const std::string program = launcher.readLine(std::chrono::seconds(30)).value();
    launcher.stop(SIGINT);
    EXPECT_TRUE(eventually([&] { return !std::filesystem::exists("/proc/" + program + "/exe"); }));
    for (const auto& entry : std::filesystem::recursive_directory_iterator(temporary()))
        EXPECT_THAT(entry.path().filename().string(), testing::Not(testing::StartsWith("jcl")));
}

} // namespace
} // namespace jcl::test
