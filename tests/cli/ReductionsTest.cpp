#include <tests/cli/JclCommand.h>
#include <tests/cli/JobFileReading.h>

#include <bit>
#include <cmath>

namespace jcl::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

TEST_F(JobFileReading, PlacesWrongReductionSteps) {
    const Cases cases{
        {R"("reduction": "f", "kernel": "k", "range": 4)", ": needs exactly one of"},
        {R"("reducton": "f", "range": 4, "repeatable": true)", R"(: unknown key "reducton"; did you mean "reduction")"},
        {R"("reduction": 1, "range": 4)", ".reduction: expected a string"},
        {R"("reduction": "f")", R"(: the key "range" is missing)"},
        {R"("reduction": "f", "range": [4, 4])", ".range: a reduction has one dimension, so expected one size, not 2"},
        {R"("reduction": "f", "range": [])", ".range: a reduction has one dimension"},
        {R"("reduction": "f", "range": 4, "offset": [0, 0])", ".offset: a reduction has one dimension"},
        {R"("reduction": "f", "range": 4, "group": 2)", ".group: a reduction has no work-groups"},
        {R"("reduction": "f", "range": 4, "repeatable": 1)", ".repeatable: expected true or false"},
        {R"("kernel": "k", "range": 4, "repeatable": true)", R"(.repeatable: is for a "reduction" step)"}};
    for (const auto& [keys, error] : cases)
        EXPECT_THAT(errorIn(jobWith({{"steps", "[{" + keys + "}]"}})), HasSubstr("job.json: steps[0]" + error));
}

TEST_F(JobFileReading, PlacesWrongReduceArguments) {
    const Cases cases{
        {R"("reduce": "y", "op": "sum")", ".reduce: unknown buffer"},
        {R"("reduce": "x", "in": "x", "op": "sum")", ": needs exactly one of"},
        {R"("op": "sum")", ": needs exactly one of"},
        {R"("out": "x", "op": "sum")", R"(: "op" goes only with "reduce")"},
        {R"("reduce": "x", "op": "sum", "slice": 1)", R"(: "reduce" covers its whole buffer, so it takes no "slice")"},
        {R"("reduce": "x")", R"(: "reduce" needs an "op")"},
        {R"("reduce": "x", "op": "sum", "combine": "f")", R"(: has both "op" and "combine")"},
        {R"("reduce": "x", "op": "argMin")", R"(.op: unknown op "argMin"; did you mean "argmin"?)"},
        {R"("reduce": "x", "op": "+")",
         R"(.op: unknown op "+"; the choices are sum, product, min, max, argmin, argmax)"},
        {R"("reduce": "x", "op": "min", "identity": 0)", R"(: an "op" has its own identity)"},
        {R"("reduce": "x", "combine": "f")", R"(: the key "identity" is missing)"},
        {R"("reduce": "x", "combine": "a + b", "identity": 0)", ".combine: expected the name of a function"},
        {R"("reduce": "x", "combine": "f", "identity": [])", ".identity: an identity needs a number"},
        {R"("reduce": "x", "combine": "f", "identity": [0, 1e39])", ".identity[1]: 1e+39 is too large for float32"},
        {R"("reduce": "x", "combine": "f", "identity": {"float32": 0})", R"(.identity: unknown key "float32")"},
        {R"("reduce": "x", "combine": "f", "identity": [0, 0, 0, 0, 0])",
         ".identity: x is float32 [2, 3, 4], which does not divide into slots of 5 numbers"}};
    for (const char* step : {R"([{"kernel": "k")", R"([{"reduction": "f")"}) {
        const auto errorWith = [&](const std::string& keys) {
            return errorIn(jobWith({{"steps", step + (R"(, "range": 4, "args": [1, {)" + keys) + "}]}]"}}));
        };
        for (const auto& [keys, error] : cases)
            EXPECT_THAT(errorWith(keys), HasSubstr("job.json: steps[0].args[1]" + error));
    }
}

/// Runs job files with reductions.
class Reductions : public JclCommand {
protected:
    /// Runs these steps for three rounds on two workers. x holds 0 to 23; a is two floats, and is saved.
    [[nodiscard]] CommandResult run(const std::string& steps, const Words& flags = {"--balance=even"}) const {
        folder.write("k.cl", R"(
            void add(size_t i, global const float* x, jcl_object(float) a) { jcl_fold(a, 0, x[i]); }
            void pair(size_t i, global const float* x, jcl_object(float) a, global float* y) {
                y[i] = x[i] * x[(i + 1) % 24];
                jcl_fold(a, 0, y[i]);
            }
            void cap(size_t i, float most, jcl_object(float) a) {
                jcl_fold(a, 0, most);
                jcl_fold(a, 1, LEAST);
            }
            float lesser(float a, float b) { return fmin(a, b); })");
        folder.write("x.npy", readFile(fixture("version1.npy")));
        return runFile(folder.write("job.json", R"({"version": 1, "repeat": 3,
            "program": {"file": "k.cl", "defines": {"LEAST": "-inf"}},
            "buffers": {"x": {"load": "x.npy"}, "y": {"like": "x"},
                        "a": {"type": "float32", "shape": 2, "save": "a.npy", "saveEvery": 1}},
            "steps": [)" + steps + "]}"),
                       flags);
    }

    static CommandResult runFile(const std::string& job, Words flags) {
        flags.insert(flags.begin(), {"launch", "--local", "2", "--", program, "run", job});
        return jcl(flags);
    }

    /// A step that sums x into a.
    static std::string sum(const std::string& keys = R"("range": 24)", const std::string& function = "add") {
        return R"({"reduction": ")" + function + R"(", )" + keys +
               R"(, "args": [{"in": "x", "slice": 1}, {"reduce": "a", "op": "sum"}]})";
    }

    /// What a run that must succeed left in a.
    [[nodiscard]] std::vector<float> resultOf(const CommandResult& result) const {
        if (result.status != 0)
            throw std::runtime_error(result.err);
        return saved<float>("a");
    }

    template <class T> [[nodiscard]] std::vector<T> saved(const std::string& name) const {
        return valuesOf<T>(data::load(at(name + ".npy")));
    }
};

TEST_F(Reductions, RunsVersion1OnTwoWorkers) {
    for (const char* name : {"version1-reductions.json", "version1-reductions.cl", "version1.npy"})
        std::filesystem::copy(fixture(name), folder.path());
    const auto result = runFile(at("version1-reductions.json"), {"--json", "--check", "--balance=even"});
    ASSERT_EQ(result.status, 0) << result.err;
    EXPECT_THAT(saved<float>("total"), ElementsAre(276));
    EXPECT_THAT(saved<std::int64_t>("factorial"), ElementsAre(2432902008176640000));
    EXPECT_THAT(saved<float>("least"), ElementsAre(0, 12, INFINITY));
    EXPECT_THAT(saved<std::int64_t>("nearest"), ElementsAre(10));
    EXPECT_THAT(saved<std::int64_t>("farthest"), ElementsAre(0, 23, -1));
    EXPECT_THAT(saved<unsigned>("seen"), ElementsAre(0x3ffffc));
    EXPECT_THAT(saved<float>("bounds"), ElementsAre(2, 20, 3, 21, INFINITY, -INFINITY));
    EXPECT_THAT(saved<int>("peak"), ElementsAre(std::bit_cast<int>(-2.0F), 2));
    EXPECT_THAT(saved<unsigned>("counts"), ElementsAre(10, 10, 4));
    EXPECT_THAT(saved<unsigned>("marks"), ElementsAre(0xffffff));
    EXPECT_THAT(saved<float>("level-02"), ElementsAre(11.5));
    EXPECT_THAT(saved<float>("level-04"), ElementsAre(2.875));
    const auto report = parse(result.out);
    EXPECT_EQ(report->getValue<int>("rounds"), 4);
    EXPECT_TRUE(report->getValue<bool>("until_met"));
    EXPECT_EQ(report->getValue<int>("checks"), 5);
}

TEST_F(Reductions, EveryPolicyGivesTheSum) {
    for (const std::string policy :
         {"adaptive", "proportional:1,3", "chunks:5", "nonuniform", "nonuniform:4", "nonuniform:2,3"})
        EXPECT_THAT(resultOf(run(sum(), {"--balance", policy})), ElementsAre(276, 0)) << policy;
}

TEST_F(Reductions, RoundAndEveryReachEveryPartOfAStep) {
    EXPECT_THAT(resultOf(run(sum(R"("range": "round + 1", "offset": "10 * round")"))), ElementsAre(63, 0));
    EXPECT_THAT(resultOf(run(sum(R"("range": 2, "offset": "10 * round", "every": 2)"))), ElementsAre(21, 0));
    EXPECT_THAT(resultOf(run(R"({"reduction": "add", "range": 4, "offset": 5, "args": [{"in": "x", "slice": 1},
                                 {"reduce": "a", "combine": "lesser", "identity": "100 + round"}]})")),
                ElementsAre(5, 102));
}

TEST_F(Reductions, NoElementsLeaveTheIdentity) {
    EXPECT_THAT(resultOf(run(R"({"fill": "a", "value": 7}, )" + sum(R"("range": 0)"))), ElementsAre(0, 0));
}

TEST_F(Reductions, InfinityReachesArgumentsAndMacros) {
    EXPECT_THAT(resultOf(run(R"({"reduction": "cap", "range": 1, "args": ["inf", {"reduce": "a", "op": "sum"}]})")),
                ElementsAre(INFINITY, -INFINITY));
}

TEST_F(Reductions, CheckNamesAWrongDeclaration) {
    const auto checkWith = [&](const std::string& halo) {
        return run(R"({"reduction": "pair", "range": 24, "args": [{"in": "x", "slice": 1, "wrap": true, "halo": )" +
                       halo + R"(}, {"reduce": "a", "op": "sum"}, {"overwrite": "y", "slice": 1}]})",
                   {"--check", "--balance=even"});
    };
    EXPECT_THAT(checkWith("[1, 0]").err, HasSubstr("steps[0].args[1]: the check failed at a[0]"));
    EXPECT_THAT(resultOf(checkWith("[0, 1]")), ElementsAre(4048, 0));
}

TEST_F(Reductions, ARepeatableStepRefusesATimedPolicyBeforeAnyRuns) {
    const std::string late = sum(R"("range": 24, "repeatable": true, "every": 3)");
    EXPECT_THAT(run(sum() + ", " + late, {"--balance=chunks"}).err,
                AllOf(HasSubstr("steps[1]: "), HasSubstr("it is repeatable")));
    EXPECT_THAT(namesIn(folder.path()), ElementsAre("job.json", "k.cl", "x.npy"));
    EXPECT_THAT(resultOf(run(late, {})), ElementsAre(276, 0));
}

TEST_F(Reductions, WhatTheProgramRefusesHasItsPlace) {
    const auto adding = [](const std::string& arguments) {
        return R"({"reduction": "add", "range": 24, "args": [)" + arguments + "]}";
    };
    const Cases cases{{sum(R"("range": 24)", "ad"), "'ad'"},
                      {adding(R"({"in": "x"}, {"reduce": "a", "op": "sum"}, 1)"), "was given 3"},
                      {adding(R"({"in": "x"}, {"out": "a"})"), "reduce"},
                      {adding(R"({"in": "x"}, {"reduce": "x", "op": "sum"})"), "argument"},
                      {adding(R"({"in": "x"}, {"reduce": "a", "op": "argmin"})"), "give indices"},
                      {adding(R"({"in": "x"}, {"reduce": "a", "combine": "least", "identity": 0})"), "least"}};
    for (const auto& [step, cause] : cases) {
        EXPECT_THAT(run(sum() + ", " + step).err, AllOf(HasSubstr("job.json: steps[1]"), HasSubstr(cause)));
        EXPECT_THAT(namesIn(folder.path()), ElementsAre("job.json", "k.cl", "x.npy"));
    }
}

} // namespace
} // namespace jcl::test
