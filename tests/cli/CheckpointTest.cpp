#include <jcl/launch/LocalCluster.h>
#include <jcl/system/ChildProcess.h>
#include <tests/cli/JclCommand.h>
#include <tests/support/Seeds.h>

#include <sys/wait.h>

#include <csignal>
#include <numeric>
#include <random>
#include <thread>

namespace jcl::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;

/// A stencil on a ring that uses the round's number, keeps a tally, and saves on the way.
class Checkpointed : public JclCommand {
protected:
    Checkpointed() {
        folder.write("step.h", "uint stepOf(uint a, uint b, uint round) { return a * 3 + (b >> 1) + round; }");
        folder.write("k.cl", R"(#include "step.h"
            kernel void seed(global uint* x) { x[get_global_id(0)] += 7; }
            kernel void shift(global const uint* from, global uint* to, int n, uint round) {
                const int i = get_global_id(0);
                to[i] = stepOf(from[i], from[(i + 1) % n], round);
            }
            void count(size_t i, global const uint* x, jcl_object(ulong) bins) { jcl_fold(bins, x[i] % 4, 1); })");
        folder.write("job.json",
                     R"({"version": 1, "program": {"file": "k.cl"}, "parameters": {"rounds": 1500, "n": "a.size"},
            "buffers": {"a": {"load": "start.npy", "save": "out/a-{round}.npy", "saveEvery": 50}, "b": {"like": "a"},
                        "bins": {"type": "uint64", "shape": 4, "save": "out/bins.npy"}},
            "setup": [{"kernel": "seed", "range": "n", "args": [{"inOut": "a", "slice": 1}]}],
            "repeat": "rounds", "until": {"buffer": "bins", "above": 1e15, "every": 400},
            "steps": [{"kernel": "shift", "range": "n", "args": [{"in": "a", "slice": 1, "halo": [0, 1], "wrap": true},
                                                                 {"overwrite": "b", "slice": 1}, "n", "round"]},
                      {"swap": ["a", "b"]},
                      {"reduction": "count", "range": "n", "every": 7,
                       "args": [{"in": "a", "slice": 1}, {"accumulate": "bins", "op": "sum"}]}]})");
        writeInput(0);
        fs::create_directory(at("out"));
    }

    void writeInput(std::uint32_t first) const {
        std::vector<std::uint32_t> values(1 << 16);
        std::iota(values.begin(), values.end(), first);
        saveValues(at("start.npy"), {values.size()}, values);
    }

    [[nodiscard]] Words commandWith(const Words& flags) const {
        Words words{program, "run", at("job.json"), "--checkpoint", at("state")};
        words.insert(words.end(), flags.begin(), flags.end());
        return words;
    }

    /// Sends an endless run the signal once it has saved a file, and returns what it said.
    [[nodiscard]] std::string stoppedBy(int signal, const Words& words, const std::string& awaited) const {
        const system::CapturedErrors errors;
        system::ChildProcess run(words, {.errors = errors.descriptor()});
        while (!run.status() && !fs::exists(at(awaited)))
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        run.stop(signal);
        EXPECT_EQ(system::shellStatus(*run.status()), 128 + signal) << errors.text();
        return errors.text();
    }

    /// Empties the folder of results, and returns what it held.
    [[nodiscard]] std::map<std::string, std::size_t> takeResults() const {
        std::map<std::string, std::size_t> hashes;
        for (const std::string& name : namesIn(at("out"))) {
            hashes[name] = std::hash<std::string>()(readFile(at("out/" + name)));
            fs::remove(at("out/" + name));
        }
        return hashes;
    }

    const Words endless{"--set=rounds=1000000000"};
    const std::string firstOfEndless = "out/a-0000000050.npy";
};

TEST_F(Checkpointed, ARunThatIsKilledAtAnyMomentsEndsAsAnUnbrokenOneOnAnyWorkers) {
    launch::LocalCluster cluster;
    std::vector<std::string> grids;
    while (grids.size() < 3)
        grids.push_back((grids.empty() ? "" : grids.back() + ",") + cluster.add().address());
    const auto on = [&](const std::string& workers, const char* every) {
        return commandWith({"--resume", "--balance=even", "--json", "--checkpoint-every", every, "--workers", workers,
                            "--key-file", cluster.keyFile()});
    };
    ASSERT_EQ(runCommand(on(grids.back(), "1000")).status, 0);
    const auto unbroken = takeResults();
    ASSERT_EQ(unbroken.size(), 31U);

    const auto finish = [&] {
        const CommandResult last = runCommand(on(grids.front(), "1000"));
        ASSERT_EQ(last.status, 0) << last.err;
        EXPECT_EQ(parse(last.out)->getValue<int>("rounds"), 1500);
        EXPECT_EQ(takeResults(), unbroken);
        EXPECT_THAT(namesIn(at("state")), testing::ElementsAre("checkpoint", "lock"));
    };
    for (const unsigned seed : seeds(10)) {
        std::mt19937 random(seed);
        system::ChildProcess run(on(grids[random() % grids.size()], seed % 2 == 0 ? "0" : "0.02"));
        std::this_thread::sleep_for(std::chrono::milliseconds(random() % 600));
        run.stop(SIGKILL);
        if (!WIFSIGNALED(*run.status())) // so the next one begins again
            finish();
    }
    finish();
}

TEST_F(Checkpointed, ASignalStopsAtACheckpointFromWhichTheRunGoesOn) {
    const Words flags{"--set=rounds=9000", "--checkpoint-every=1000", "--resume", "--json"};
    ASSERT_EQ(runCommand(commandWith(flags)).status, 0);
    const auto unbroken = takeResults();
    const std::string said = stoppedBy(SIGTERM, commandWith(flags), "out/a-0050.npy");
    const auto report = parse(runCommand(commandWith(flags)).out);
    const int rounds = report->getValue<int>("resumed_after");
    EXPECT_GE(rounds, 50);
    EXPECT_THAT(said,
                HasSubstr("interrupted after " + std::to_string(rounds) +
                          " of 9000 rounds; --resume goes on from the checkpoint after " + std::to_string(rounds)));
    EXPECT_EQ(report->getValue<int>("periodic_saves"), 179);
    EXPECT_THAT(runCommand(commandWith(flags)).err, HasSubstr("has finished already"));
    EXPECT_EQ(takeResults(), unbroken);
}

TEST_F(Checkpointed, ASignalWithNoCheckpointsTellsTheRound) {
    EXPECT_THAT(stoppedBy(SIGTERM, {program, "run", at("job.json"), endless.front()}, firstOfEndless),
                testing::ContainsRegex("interrupted after [1-9][0-9]+ of 1000000000 rounds\n"));
}

TEST_F(Checkpointed, ARunThatReplacesItsInputTellsItsOwnSavesFromANewInput) {
    const Words flags{"--set=rounds=9000", "--checkpoint-every=1000", "--resume", "--save=a=" + at("start.npy")};
    ASSERT_EQ(runCommand(commandWith(flags)).status, 0);
    const std::string unbroken = readFile(at("start.npy"));
    fs::remove_all(at("state"));
    writeInput(0);
    const std::string input = readFile(at("start.npy"));
    system::ChildProcess run(commandWith(flags));
    while (!run.status() && readFile(at("start.npy")) == input)
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    run.stop(SIGKILL);
    const std::string own = readFile(at("start.npy"));
    writeInput(1);
    EXPECT_THAT(runCommand(commandWith(flags)).err, HasSubstr("the input of a has changed"));
    folder.write("start.npy", own);
    EXPECT_EQ(runCommand(commandWith(flags)).status, 0);
    EXPECT_THAT(runCommand(commandWith(flags)).err, HasSubstr("has finished already"));
    EXPECT_TRUE(readFile(at("start.npy")) == unbroken);
}

TEST_F(Checkpointed, OneOfAnotherRunIsRefusedAndKept) {
    std::ignore = stoppedBy(SIGTERM, commandWith(endless), firstOfEndless);
    const std::string checkpoint = readFile(at("state/checkpoint"));
    const auto refusal = [&](const Words& flags) {
        const CommandResult result = runCommand(commandWith(flags));
        EXPECT_EQ(result.status, 1);
        return result.err;
    };
    const Words resuming{endless.front(), "--resume"};
    EXPECT_THAT(refusal(endless), HasSubstr("add --resume to go on from it, or delete it"));
    EXPECT_THAT(refusal({"--resume"}),
                HasSubstr("another run: the parameter rounds was 1000000000, and is now 1500\n"));
    writeInput(1);
    EXPECT_THAT(refusal(resuming), HasSubstr("another run: the input of a has changed\n"));
    writeInput(0);
    folder.write("step.h", "uint stepOf(uint a, uint b, uint round) { return a; }");
    std::string job = readFile(at("job.json"));
    folder.write("job.json", job.replace(job.find(R"("every": 7)"), 10, R"("every": 8)"));
    EXPECT_THAT(refusal(resuming), HasSubstr(R"(the job file's "steps" has changed; the program has changed)"));
    EXPECT_TRUE(readFile(at("state/checkpoint")) == checkpoint);

    folder.write("state/checkpoint", checkpoint.substr(0, checkpoint.size() / 2));
    EXPECT_THAT(refusal(resuming), HasSubstr("checkpoint: is damaged or truncated"));
    folder.write("state/checkpoint", "jcl-checkpoint-2\nsomething new");
    EXPECT_THAT(refusal(resuming), HasSubstr("is a checkpoint of a newer JCL"));
}

TEST_F(Checkpointed, TwoRunsCannotShareAFolder) {
    system::ChildProcess first(commandWith(endless));
    while (!first.status() && !fs::exists(at(firstOfEndless)))
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    EXPECT_THAT(runCommand(commandWith(endless)).err, HasSubstr("another run keeps its checkpoints in"));
}

TEST_F(Checkpointed, OneOfVersion1StillResumes) {
    fs::copy(fixture("checkpoint-1"), at("old"), fs::copy_options::recursive);
    const CommandResult result = jcl({"run", at("old/job.json"), "--checkpoint", at("old"), "--resume", "--json"});
    ASSERT_EQ(result.status, 0) << result.err;
    EXPECT_EQ(parse(result.out)->getValue<int>("resumed_after"), 3);
    EXPECT_THAT(valuesOf<int>(data::load(at("old/sums.npy"))), testing::ElementsAre(45, 55));
}

TEST_F(Checkpointed, OneOfVersion1StillKnowsItsOwnSave) {
    fs::copy(fixture("checkpoint-1-replaced-input"), at("old"), fs::copy_options::recursive);
    EXPECT_THAT(jcl({"run", at("old/job.json"), "--checkpoint", at("old"), "--resume"}).err,
                HasSubstr("has finished already"));
}

TEST_F(Checkpointed, WrongFlagsAreNamed) {
    EXPECT_THAT(jcl({"run", at("job.json"), "--resume"}).err, HasSubstr("--resume needs --checkpoint DIR"));
    EXPECT_THAT(runCommand(commandWith({"--checkpoint-every=5m"})).err, AllOf(HasSubstr("seconds"), HasSubstr("5m")));
    EXPECT_THAT(jcl({"run", at("job.json"), "--checkpoint", at("k.cl")}).err, HasSubstr("cannot keep checkpoints in"));
}

} // namespace
} // namespace jcl::test
