#include <tests/cli/JclCommand.h>

#include <algorithm>
#include <csignal>

namespace jcl::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

/// Runs job files of many rounds.
class Rounds : public JclCommand {
protected:
    /// Writes job.json with these further keys. Its buffers a, b and c are 8 floats; a is saved as `save` says.
    void write(const std::string& keys, const std::string& save = R"("save": "a.npy")") const {
        folder.write("k.cl", R"(
            kernel void add(global float* x, float value) { x[get_global_id(0)] += value; }
            kernel void root(global float* x) { x[get_global_id(0)] = sqrt(x[get_global_id(0)]) - 2; }
            kernel void shift(global const float* from, global float* to, int n) {
                to[get_global_id(0)] = from[(get_global_id(0) + 1) % n] + 1;
            })");
        folder.write("job.json", R"({"version": 1, "program": {"file": "k.cl"}, "parameters": {"n": 8, "rounds": 10},
            "buffers": {"a": {"type": "float32", "shape": "n", )" +
                                     save + R"(}, "b": {"like": "a"}, "c": {"like": "a"}},
            "repeat": "rounds", )" + keys +
                                     "}");
    }

    /// A step that adds to every element of a.
    static std::string add(const std::string& value, const std::string& keys = "") {
        return R"({"kernel": "add", "range": "n", "args": [{"inOut": "a", "slice": 1}, ")" + value + "\"]" + keys + "}";
    }

    /// The steps of a stencil on a ring, in which a has this halo.
    static std::string stencil(const std::string& halo = R"("halo": [0, 1], "wrap": true)") {
        return R"("steps": [{"kernel": "shift", "range": "n", "args": [{"in": "a", "slice": 1, )" + halo +
               R"(}, {"overwrite": "b", "slice": 1}, "n"]}, {"swap": ["a", "b"]}])";
    }

    [[nodiscard]] CommandResult run(Words flags = {}) const {
        flags.insert(flags.begin(), {"run", at("job.json")});
        return jcl(flags);
    }

    [[nodiscard]] CommandResult runOnWorkers(Words flags, const std::string& job = "job.json") const {
        flags.insert(flags.begin(), {"launch", "--local", "2", "--", program, "run", at(job), "--balance=even"});
        return jcl(flags);
    }

    /// The report of a run that must succeed.
    static Poco::JSON::Object::Ptr reportOf(const CommandResult& result) {
        if (result.status != 0)
            throw std::runtime_error(result.err);
        return parse(result.out);
    }

    static int total(const Poco::JSON::Object::Ptr& report, const std::string& key) {
        int sum = 0;
        for (unsigned i = 0; i < report->getArray("devices")->size(); ++i)
            sum += report->getArray("devices")->getObject(i)->getValue<int>(key);
        return sum;
    }

    template <class T = float> [[nodiscard]] std::vector<T> saved(const std::string& name = "a.npy") const {
        return valuesOf<T>(data::load(at(name)));
    }
};

TEST_F(Rounds, RunsVersion1OnTwoWorkers) {
    for (const char* name : {"version1-rounds.json", "version1-rounds.cl", "version1-starts.npy", "version1.npy"})
        std::filesystem::copy(fixture(name), folder.path());
    const auto report = reportOf(runOnWorkers({"--json", "--check"}, "version1-rounds.json"));
    EXPECT_THAT(saved("sums.npy"), ElementsAre(0, 0, 6, 30, 0, 84, 156));
    EXPECT_THAT(saved<int>("rings-03.npy"), ElementsAre(6, 7, 8, 3, 4, 5, 12, 13, 14, 9, 10, 11));
    EXPECT_THAT(saved<int>("rings-04.npy"), ElementsAre(8, 9, 10, 11, 6, 7, 14, 15, 16, 17, 12, 13));
    EXPECT_THAT(saved<int>("history.npy"), ElementsAre(11, 11, 12, 14, -1, -1, -1, -1, 99, 99, -1));
    EXPECT_EQ(report->getValue<int>("rounds"), 4);
    EXPECT_TRUE(report->getValue<bool>("until_met"));
    EXPECT_EQ(report->getValue<int>("checks"), 4);
    EXPECT_EQ(report->getValue<int>("periodic_saves"), 3);
    EXPECT_EQ(report->getArray("saved")->size(), 3U);
}

TEST_F(Rounds, RoundAndEveryReachEveryPartOfAStep) {
    write(R"("steps": [)" + add("round") + "," + add("100 * round", R"(, "every": 4)") + R"(,
        {"kernel": "add", "range": "(round + 1) / 5", "offset": "round - 4", "every": 5,
         "args": [{"inOut": "a", "slice": 1}, 0.5]}])");
    const auto report = reportOf(run({"--json"}));
    EXPECT_THAT(saved(), ElementsAre(1045.5, 1045, 1045, 1045, 1045, 1045.5, 1045.5, 1045));
    EXPECT_EQ(report->getValue<int>("rounds"), 10);
    EXPECT_FALSE(report->has("until_met"));
}

TEST_F(Rounds, StepsAndSavesFollowTheNamesThroughSwaps) {
    saveValues<float>(at("in.npy"), {8}, {1, 2, 3, 4, 5, 6, 7, 8});
    write(R"("steps": [)" + add("round") + R"(, {"swap": ["a", "b"]}, {"swap": ["b", "c"]}])");
    ASSERT_EQ(run({"--load=b=" + at("in.npy"), "--save=b=" + at("b.npy"), "--save=c=" + at("c.npy")}).status, 0);
    EXPECT_THAT(saved("a.npy"), ElementsAre(13, 14, 15, 16, 17, 18, 19, 20));
    EXPECT_THAT(saved("b.npy"), testing::Each(2 + 5 + 8));
    EXPECT_THAT(saved("c.npy"), testing::Each(0 + 3 + 6 + 9));
}

TEST_F(Rounds, FillsAndCopiesNeedNoKernel) {
    write(
        R"("steps": [{"copy": "a", "count": 7, "to": "a", "toOffset": 1}, {"fill": "a", "count": 1, "value": "round"}])");
    ASSERT_EQ(run().status, 0);
    EXPECT_THAT(saved(), ElementsAre(9, 8, 7, 6, 5, 4, 3, 2));
}

TEST_F(Rounds, UntilEndsAtTheFirstTestThatHolds) {
    const std::vector<std::tuple<std::string, std::string, float>> cases{
        {"", "Ran 2 rounds, until the condition was met: a[0] is -1\n", -1},
        {R"(, "below": -3, "index": 7)", "Ran 4 rounds, until the condition was met: a[7] is -6\n", -6},
        {R"(, "below": -3, "every": 3)", "Ran 6 rounds, until", -15},
        {R"(, "below": -44)", "Ran 10 rounds, until", -45},
        {R"(, "above": 0)", "Ran 10 rounds, the limit, and the condition was not met: a[0] is -45\n", -45},
        {R"(, "every": 11)", "not met: it was never tested\n", -45}};
    for (const auto& [keys, text, value] : cases) {
        write(R"("steps": [)" + add("-round") + R"(], "until": {"buffer": "a")" + keys + "}");
        EXPECT_THAT(run().out, HasSubstr(text));
        EXPECT_THAT(saved(), testing::Each(value)) << keys;
    }
    EXPECT_FALSE(reportOf(run({"--json"}))->getValue<bool>("until_met"));
}

TEST_F(Rounds, ANanFailsAndSparesTheCheckpoint) {
    write(R"("setup": [{"fill": "a", "value": 9}], "until": {"buffer": "a", "above": 5},
             "steps": [{"kernel": "root", "range": "n", "args": ["a"]}])",
          R"("save": "a.npy", "saveEvery": 1)");
    const auto result = run();
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, HasSubstr("job.json: until: a[0] is not a number (NaN) (in round 2)"));
    EXPECT_THAT(saved(), testing::Each(testing::FloatEq(-1)));
}

TEST_F(Rounds, AMistakeInALateStepIsFoundBeforeAnyRuns) {
    const std::vector<std::pair<std::string, std::string>> cases{
        {R"(], "finish": [{"kernel": "ad", "range": 1})", "finish[0]: "},
        {R"(, {"kernel": "add", "range": 1, "every": 9, "args": ["a"]})", "but was given 1"},
        {R"(, {"kernel": "add", "range": "round", "args": [{"inOut": "a", "slice": 1}, 1]})", "(in round 9)"}};
    for (const auto& [late, error] : cases) {
        write(R"("steps": [)" + add("1") + late + "]", R"("save": "a.npy", "saveEvery": 1)");
        EXPECT_THAT(run().err, HasSubstr(error));
        EXPECT_THAT(namesIn(folder.path()), ElementsAre("job.json", "k.cl"));
    }
}

TEST_F(Rounds, CheckNamesAWrongDeclaration) {
    const std::string setup = R"("setup": [{"fill": "a", "value": 3}], )";
    for (const char* halo : {R"("halo": [1, 0], "wrap": true)", R"("halo": [0, 1])"}) {
        write(setup + stencil(halo));
        const auto result = run({"--check"});
        EXPECT_EQ(result.status, 1);
        EXPECT_THAT(result.err, testing::ContainsRegex(R"(steps\[0\]\.args\[1\]: the check failed at b\[[0-7]\])"));
        EXPECT_THAT(namesIn(folder.path()), ElementsAre("job.json", "k.cl"));
    }
    write(R"("steps": [)" + add("1") + R"(],
             "finish": [{"kernel": "add", "range": "n", "args": [{"overwrite": "a", "slice": 1}, 1]}])");
    EXPECT_THAT(run({"--check"}).err, HasSubstr("finish[0].args[0]: the check failed at a[0]"));

    write(setup + stencil());
    EXPECT_THAT(run({"--check"}).out, HasSubstr("Checks passed: 2\n"));
    EXPECT_THAT(saved(), testing::Each(13));
}

TEST_F(Rounds, OnlySavesGoThroughTheClient) {
    constexpr int bytes = 4 * 1000;
    write(stencil(), R"("save": "a-{round}.npy", "saveEvery": 40)");
    const auto report = reportOf(runOnWorkers({"--json", "--recovery=off", "--set=n=1000", "--set=rounds=120"}));
    EXPECT_THAT(namesIn(folder.path()), ElementsAre("a-040.npy", "a-080.npy", "a-120.npy", "job.json", "k.cl"));
    EXPECT_THAT(saved("a-080.npy"), testing::Each(80));
    EXPECT_EQ(total(report, "bytes_periodic_saves"), 2 * bytes);
    EXPECT_EQ(total(report, "bytes_to_client"), 3 * bytes);
    EXPECT_EQ(total(report, "bytes_from_client"), 0);
    EXPECT_EQ(total(report, "bytes_repartitioned"), 0);
    EXPECT_EQ(total(report, "bytes_in"), 119 * 2 * 4) << "one element for each device in each later round";
    EXPECT_THAT(runOnWorkers({"--set=rounds=50"}).out,
                AllOf(HasSubstr("Moved 0 B from the client, 64 B to it and 392 B between devices\n"),
                      HasSubstr("Periodic saves: 1, with 32 B"), HasSubstr("Ran 50 rounds\n")));
}

TEST_F(Rounds, ASignalLeavesAWholeCheckpoint) {
    write(stencil(), R"("save": "a.npy", "saveEvery": 1)");
    const auto result = shell(R"("$0" run "$1/job.json" --set n=500000 --set rounds=1e9 &
        until [ -e "$1/a.npy" ] && [ -e "$1/.jcl-$!-0.tmp" ] || ! kill -0 $!; do :; done; kill $!; wait $!)");
    EXPECT_EQ(result.status, 128 + SIGTERM) << result.err;
    EXPECT_THAT(namesIn(folder.path()), ElementsAre("a.npy", "job.json", "k.cl"));
    const std::vector<float> values = saved();
    EXPECT_GE(values.at(0), 1);
    EXPECT_EQ(std::ranges::count(values, values.at(0)), 500000);
}

} // namespace
} // namespace jcl::test
