#include <jcl/cli/job/Element.h>
#include <tests/cli/JobFileReading.h>

#include <cmath>
#include <cstring>

namespace jcl::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// Reads the parts of job files that make rounds, without a grid.
class StepReading : public JobFileReading {
protected:
    StepReading() { saveValues<int>(folder.path() / "rows.npy", {3}, {0, 4, 24}); }

    /// The error in a job of 30 rounds, with the buffers x, flat, ints and rows, and with these `changes`.
    std::string errorWith(std::map<std::string, std::string> changes) {
        changes.insert({{"repeat", "30"}, {"buffers", R"({"x": {"load": "x.npy"}, "flat": {"like": "x", "shape": 24},
                                        "ints": {"type": "uint8", "shape": 5}, "rows": {"load": "rows.npy"}})"}});
        return errorIn(jobWith(changes));
    }

    static constexpr const char* sparse = R"([{"kernel": "k", "range": 2, "args": [{"in": "x", "ranges": "rows"}]}])";
};

TEST_F(StepReading, PlacesWrongSteps) {
    const Cases cases{
        {"{}", R"(: needs exactly one of "kernel", "reduction", "fill")"},
        {R"({"fill": "x", "copy": "x"})", ": needs exactly one of"},
        {R"({"kernal": "k", "range": 1})", R"(: unknown key "kernal"; did you mean "kernel")"},
        {R"({"kernel": "k", "range": 1, "value": 1})", R"(: unknown key "value")"},
        {R"({"kernel": "k", "range": 1, "every": 0})", ".every: 0 is too small"},
        {R"({"fill": "x"})", R"(: the key "value" is missing)"},
        {R"({"fill": "y", "value": 1})", ".fill: unknown buffer"},
        {R"({"fill": "ints", "value": 0.5})", ".value: expected a whole number"},
        {R"({"fill": "ints", "value": "-inf"})", ".value: -inf is too small"},
        {R"({"fill": "ints", "value": 256})", ".value: 256 is too large"},
        {R"({"fill": "x", "value": 1, "offset": 25})", ": 0 elements from 25 on reach past the end of x, which has 24"},
        {R"({"fill": "x", "value": 1, "offset": 20, "count": 5})", ": 5 elements from 20 on reach past"},
        {R"({"copy": "x"})", R"(: the key "to" is missing)"},
        {R"({"copy": "x", "to": "ints"})", ": a copy needs one type, but x is float32 [2, 3, 4] and ints is uint8 [5]"},
        {R"({"copy": "x", "to": "flat", "toOffset": 1})", ": 24 elements from 1 on reach past the end of flat"},
        {R"({"swap": "x"})", ".swap: expected a list"},
        {R"({"swap": ["x"]})", ".swap: expected the names of two different buffers"},
        {R"({"swap": ["x", "x"]})", ".swap: expected the names of two different buffers"},
        {R"({"swap": ["x", "flat"]})", ": a swap needs one type and shape"}};
    for (const auto& [step, error] : cases)
        EXPECT_THAT(errorWith({{"steps", "[" + step + "]"}}), HasSubstr("job.json: steps[0]" + error));
    EXPECT_THAT(errorWith({{"finish", R"([{"fill": "x", "value": 1, "every": 2}])"}}),
                HasSubstr(R"(finish[0].every: "finish" runs once)"));
    EXPECT_THAT(errorWith({{"buffers", R"({"x": {"load": "x.npy"}, "y": {"like": "x", "shape": 25}})"},
                           {"setup", R"([{"copy": "x", "to": "y"}])"}}),
                HasSubstr(R"(setup[0]: a copy needs equal sizes or a "count")"));
}

TEST_F(StepReading, FindsMistakesOfLaterRounds) {
    const auto errorAt = [&](const std::string& keys) {
        return errorWith({{"steps", R"([{"fill": "x", "value": 1, "count": 1, )" + keys + "}]"}});
    };
    EXPECT_THAT(errorAt(R"("offset": "round")"), HasSubstr("past the end of x, which has 24 (in round 29)"));
    EXPECT_THAT(errorAt(R"("offset": "round / 2")"),
                HasSubstr("offset: expected a whole number, not 0.5 (in round 1)"));
    EXPECT_EQ(errorAt(R"("offset": "(round + 1) / 2", "every": 2)"), "no error");
    EXPECT_EQ(errorAt(R"("offset": "round", "every": 31)"), "no error") << "it never runs";
}

TEST_F(StepReading, RoundHasAValueOnlyInTheRounds) {
    const Cases cases{{"parameters", R"({"time": "round * 2"})"},
                      {"repeat", R"("round")"},
                      {"setup", R"([{"fill": "x", "value": "round"}])"},
                      {"finish", R"([{"kernel": "k", "range": "round"}])"},
                      {"steps", R"([{"kernel": "k", "range": 1, "every": "round"}])"},
                      {"until", R"({"buffer": "x", "below": "round"})"}};
    for (const auto& [key, value] : cases)
        EXPECT_THAT(errorWith({{key, value}}),
                    testing::AllOf(HasSubstr("job.json: " + key), HasSubstr("round has no value here")));
}

TEST_F(StepReading, AnotherRoundIsRefusedWhereItIsAmbiguous) {
    const std::string steps = R"([{"kernel": "k", "range": 1, "args": ["round"]}])";
    EXPECT_THAT(errorWith({{"parameters", R"({"round": 1})"}, {"steps", steps}}),
                HasSubstr("args[0]: round is the round's number here, but also the name of a parameter"));
    EXPECT_THAT(errorWith({{"buffers", R"({"round": {"load": "x.npy"}})"}, {"steps", steps}}),
                HasSubstr("rename the buffer"));
    EXPECT_EQ(errorWith({{"parameters", R"({"round": 1})"}, {"repeat", R"("round")"}}), "no error");
}

TEST_F(StepReading, PlacesWrongConditions) {
    const Cases cases{{"{}", R"(: the key "buffer" is missing)"},
                      {R"({"buffer": "y"})", ".buffer: unknown buffer"},
                      {R"({"buffer": "x", "index": 24})", ": x is float32 [2, 3, 4], so it has no element 24"},
                      {R"({"buffer": "x", "below": 1, "above": 2})", ": has both"},
                      {R"({"buffer": "x", "every": 0})", ".every: 0 is too small"}};
    for (const auto& [until, error] : cases)
        EXPECT_THAT(errorWith({{"until", until}}), HasSubstr("job.json: until" + error));
    EXPECT_THAT(errorIn(jobWith({{"until", R"({"buffer": "x"})"}})), HasSubstr(R"(until: needs "repeat")"));
}

TEST_F(StepReading, RowStartsAreLoadedSortedAndInBounds) {
    EXPECT_EQ(errorWith({{"steps", sparse}}), "no error");
    const std::vector<std::pair<std::vector<int>, std::string>> cases{
        {{0, 5, 4, 24}, "row starts must be sorted, but rows[2] is 4, after 5"},
        {{1, 25}, "rows[1] is 25, outside the 24 elements of x"},
        {{-1, 3}, "rows[0] is -1, outside"},
        {{}, "row starts are integers, one more than there are rows, but rows is int32 [0]"}};
    for (const auto& [starts, error] : cases) {
        saveValues(folder.path() / "rows.npy", {starts.size()}, starts);
        EXPECT_THAT(errorWith({{"steps", sparse}}), HasSubstr("steps[0].args[0].ranges: " + error));
    }
    const auto errorWithRows = [&](const std::string& rows) {
        return errorWith({{"steps", sparse}, {"buffers", R"({"x": {"load": "x.npy"}, "rows": )" + rows + "}"}});
    };
    EXPECT_THAT(errorWithRows(R"({"load": "x.npy"})"), HasSubstr("but rows is float32"));
    EXPECT_THAT(errorWithRows(R"({"type": "int32", "shape": 3})"), HasSubstr("rows must come from a file"));
}

TEST_F(StepReading, NoStepWritesRowStarts) {
    const Cases cases{{R"({"fill": "rows", "value": 0})", "fill"},
                      {R"({"copy": "rows", "to": "rows"})", "to"},
                      {R"({"kernel": "k", "range": 1, "args": [{"reduce": "rows", "op": "sum"}]})", "args[0].reduce"},
                      {R"({"kernel": "k", "range": 1, "args": ["rows"]})", "args[0]"},
                      {R"({"kernel": "k", "range": 1, "args": [{"out": "rows"}]})", "args[0].out"}};
    for (const std::string list : {"setup", "finish"})
        for (const auto& [step, place] : cases)
            EXPECT_THAT(errorWith({{"steps", sparse}, {list, "[" + step + "]"}}),
                        testing::AllOf(HasSubstr(list), HasSubstr("[0]." + place + ": rows holds the row starts")));
}

TEST_F(StepReading, TriesThePathsOfPeriodicSaves) {
    const auto errorSaving = [&](const std::string& first, const std::string& second = "") {
        return errorWith(
            {{"buffers", R"({"x": {"load": "x.npy", )" + first + R"(}, "y": {"like": "x")" + second + "}}"}});
    };
    const std::string series = R"("saveEvery": 5, "save": "x-{round}.npy")";
    EXPECT_THAT(errorSaving(R"("saveEvery": 5)"), HasSubstr(R"(buffers.x.saveEvery: needs "save")"));
    EXPECT_THAT(errorSaving(R"("saveEvery": 0, "save": "a.npy")"), HasSubstr("saveEvery: 0 is too small"));
    EXPECT_THAT(errorSaving(R"("saveEvery": 5, "save": "gone/{round}.npy")"), HasSubstr("its folder does not exist"));
    EXPECT_THAT(errorSaving(R"("saveEvery": 5, "save": "x-{step}.npy")"), HasSubstr("only {round} numbers"));
    EXPECT_THAT(errorSaving(R"("saveEvery": 5, "save": "{round}/x.npy")"), HasSubstr("only in the file's own name"));
    EXPECT_THAT(errorSaving(series, ", " + series), HasSubstr(R"(buffers.y.save: the buffer "x" is also saved)"));
    EXPECT_THAT(errorSaving(series, R"(, "save": "./x-05.npy")"), HasSubstr(R"(the buffer "x" is also saved)"));
    EXPECT_EQ(errorSaving(series, R"(, "save": "x-y.npy")"), "no error");
    EXPECT_THAT(namesIn(folder.path()), ElementsAre("job.json", "k.cl", "rows.npy", "x.npy"));
    std::filesystem::create_directory(folder.path() / "x-15.npy");
    EXPECT_THAT(errorSaving(series), HasSubstr("x-15.npy: it is a folder"));
}

TEST(Elements, EveryHalfComesBack) {
    const auto valueOf = [](std::uint16_t bits) {
        return static_cast<double>(cli::decodeElement(Scalar::Half, std::as_bytes(std::span(&bits, 1))));
    };
    const auto bitsOf = [](double value) {
        std::uint16_t bits = 0;
        std::memcpy(&bits, cli::encodeElement(Scalar::Half, cli::Number::real(value)).data(), sizeof bits);
        return bits;
    };
    EXPECT_THAT((std::vector{valueOf(0xc100), valueOf(1), valueOf(0x7bff), valueOf(0x7c00), valueOf(0x7e00)}),
                ElementsAre(-2.5, 0x1p-24, 65504, INFINITY, testing::IsNan()));
    for (std::uint16_t bits = 0; bits < 0x7c00; ++bits)
        ASSERT_EQ(bitsOf(-valueOf(bits)), bits + 0x8000);
    EXPECT_EQ(bitsOf(0.1), 0x2e66);
    EXPECT_EQ(cli::decodeElement(Scalar::Half, cli::encodeElement(Scalar::Half, -cli::Number::infinity())), -INFINITY);
    EXPECT_EQ(errorOf([&] { bitsOf(65520); }), "65520 is too large for float16");
}

} // namespace
} // namespace jcl::test
