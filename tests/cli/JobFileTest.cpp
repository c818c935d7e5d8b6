#include <tests/cli/JobFileReading.h>

namespace jcl::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST_F(JobFileReading, NumbersKeepEveryDigit) {
    for (const char* number : {"18446744073709551615", "-9223372036854775808", "9007199254740993", "-9007199254740993",
                               "0.1", "0.30000000000000004", "1e-300", "1e+100"})
        EXPECT_EQ(valueOf(number), number);
    EXPECT_EQ(valueOf("1e6"), "1000000");
    EXPECT_EQ(valueOf("2.0"), "2");
    EXPECT_THAT(valueOf("18446744073709551616"), HasSubstr("value: 18446744073709551616 does not fit"));
    EXPECT_THAT(valueOf("-9223372036854775809"), HasSubstr("too large for 64 bits"));
}

TEST_F(JobFileReading, EvaluatesExpressions) {
    const Cases cases{{"1 + 2 * 3", "7"},
                      {"(1 + 2) * -3", "-9"},
                      {"10 - 4 - 3", "3"},
                      {"7 / 2", "3.5"},
                      {"floor(-7 / 2)", "-4"},
                      {"2.5e-1*4", "1"},
                      {"9007199254740993 * 3 / 3", "9007199254740993"},
                      {"roundUp(17, tile)", "32"},
                      {"roundUp(32, tile)", "32"},
                      {"roundUp(-17, tile)", "-16"},
                      {"roundUp(7 / 2, 1)", "4"},
                      {"min(tile, 3) + max(0.5, 0.25)", "3.5"},
                      {"sqrt(tile) + sqrt(2.25)", "5.5"},
                      {"pow(3, 40)", "12157665459056928801"},
                      {"pow(-1, 1000001) + pow(tile, -0.5) + pow(0, 0)", "0.25"},
                      {"-inf", "-inf"},
                      {"min(inf, tile)", "16"},
                      {"x.size", "24"},
                      {"x.shape[1] * 10 + x.shape[-1]", "34"}};
    for (const auto& [expression, value] : cases)
        EXPECT_EQ(valueOf('"' + expression + '"'), value) << expression;
}

TEST_F(JobFileReading, GivesAMacroTheTypeThatCWould) {
    const Cases cases{{"2", "2"},
                      {"2.0", "2.0"},
                      {"-1e3", "-1000.0"},
                      {"1e30", "1e+30"},
                      {R"("tile / 2")", "8"},
                      {R"("tile / 2.0")", "8.0"},
                      {R"("0.5 * 4 + 1")", "3.0"},
                      {R"json("floor(tile * 1.5)")json", "24"},
                      {R"json("roundUp(3.5, 2)")json", "4"},
                      {R"("-inf")", "-INFINITY"}};
    for (const auto& [json, literal] : cases)
        EXPECT_EQ(valueOf(json, &cli::Number::literal), literal) << json;
}

TEST_F(JobFileReading, ExplainsWrongExpressions) {
    const Cases cases{{"", "expected a number or a name at the end"},
                      {"(1", "expected ')'"},
                      {"1,5", "before \",5\""},
                      {"16k", "16k is not a number"},
                      {"1 / (tile - 16)", "division by zero"},
                      {"4294967296 * 4294967296", "too large for 64 bits"},
                      {"1e308 * 10", "too large for a double"},
                      {"inf - inf", "too large for a double"},
                      {"sqrt(-1)", "-1 has no square root"},
                      {"pow(-8, 0.5)", "-8 has no power of 0.5"},
                      {"pow(10, 400)", "too large for a double"},
                      {"roundUp(1, 0)", "multiple of 0"},
                      {"roundup(1, 2)", "did you mean \"roundUp\""},
                      {"tiles", "did you mean \"tile\""},
                      {"x + 1", "x is a buffer"},
                      {"x.shape[3]", "x is float32 [2, 3, 4], so it has no shape[3]"},
                      {"x.length", "the choices are shape, size"},
                      {std::string(100000, '('), "at most 256 characters"}};
    for (const auto& [expression, error] : cases)
        EXPECT_THAT(valueOf('"' + expression + '"'), HasSubstr(error));
}

TEST_F(JobFileReading, BoundsNestingThroughAChainOfNames) {
    const auto errorAtDepth = [&](std::size_t depth) {
        std::string parameters = R"({"p63": 1)";
        for (int i = 0; i < 63; ++i)
            parameters += ", \"p" + std::to_string(i) + "\": \"" + std::string(depth, '(') + "p" +
                          std::to_string(i + 1) + std::string(depth, ')') + '"';
        return errorIn(jobWith({{"parameters", parameters + "}"}}));
    };
    EXPECT_EQ(errorAtDepth(32), "no error");
    EXPECT_THAT(errorAtDepth(33), HasSubstr("parameters.p0: an expression is nested at most 32 deep"));
    EXPECT_THAT(valueOf('"' + std::string(250, '-') + "1\""), HasSubstr("nested at most 32 deep"));
}

TEST_F(JobFileReading, LongOrManyNamesTakeNoQuadraticTimeOrMemory) {
    EXPECT_THAT(errorIn(jobWith({{"description", "{\"" + std::string(500000, 'a') + "\": [0, 0]}"}})),
                HasSubstr("job.json: description: a key is too long"));

    std::string keys;
    for (int i = 0; i < 90000; ++i)
        keys += '"' + std::to_string(i) + "\":0,";
    EXPECT_THAT(errorIn(jobWith({{"description", "{" + keys + R"("0":0})"}})), HasSubstr("\"0\" appears twice"));

    std::string buffers = R"({"a": {"like": ")" + std::string(400000, 'c') + "\"}";
    for (int i = 0; i < 2000; ++i)
        buffers += ", \"" + std::string(200, 'b') + std::to_string(i) + "\": {}";
    EXPECT_THAT(errorIn(jobWith({{"buffers", buffers + "}"}})), HasSubstr("buffers.a.like: unknown buffer"));
}

TEST_F(JobFileReading, AParameterHidesInfinity) {
    EXPECT_THAT(errorIn(jobWith({{"repeat", R"("inf")"}})), HasSubstr("repeat: inf is too large"));
    const cli::JobFile file(
        folder.write("job.json", jobWith({{"parameters", R"({"inf": 3})"}, {"repeat", R"("inf")"}})));
    EXPECT_EQ(file.repeat(), 3U);
}

TEST_F(JobFileReading, NamesMayComeInAnyOrder) {
    const cli::JobFile file(
        folder.write("job.json", jobWith({{"parameters", R"({"a": "b.size / z", "z": 6})"},
                                          {"repeat", R"("a")"},
                                          {"buffers", R"({"b": {"like": "x", "type": "int8", "save": "b.npy"},
                                                          "c": {"like": "x", "shape": ["a", 2], "save": "c.npy"},
                                                          "x": {"load": "x.npy"}})"}})),
        {.set = {{"z", "1 + 2"}}});
    EXPECT_EQ(file.repeat(), 8U);
    EXPECT_EQ(file.workspace().buffers().at("b").layout.text(), "int8 [2, 3, 4]");
    EXPECT_EQ(file.workspace().buffers().at("c").layout.text(), "float32 [8, 2]");
    EXPECT_THAT(namesIn(folder.path()), ElementsAre("job.json", "k.cl", "x.npy"));
}

TEST_F(JobFileReading, TakesWhatWindowsEditorsSave) {
    EXPECT_EQ(
        errorIn("\xef\xbb\xbf\r\n" + jobWith({{"description", "\r\n\"é \\\" 1234567890123456789012\""}}) + "\r\n"),
        "no error");
}

TEST_F(JobFileReading, GivesTheLineOfWrongJson) {
    const std::string start = "{\"a\": [1, -2.5e3, true, {}, 12345678901234567890],\r\n \"b\\\"[\": \"x\\\\\",\n\n";
    const std::vector<std::pair<std::string, int>> cases{
        {"\"c\": 1\n\"d\": 2\n}", 5}, {"\"c\": [1,\n2,\n]\n}", 6},       {"\"c\",\n1}", 4},
        {"\"c\":\n\nTrue\n}", 6},     {"\"c\": 1, // no\n\"d\": 2}", 4}, {"\"c\": \"open\n}", 4},
        {"\"c\": [\n1\n\n", 5},       {"\"c\": 1}\n\n}\n", 6},           {"'c':\n1}", 4},
        {"\"c\": [1\n}\n}", 5}};
    for (const auto& [rest, line] : cases)
        EXPECT_THAT(errorIn(start + rest), HasSubstr("job.json:" + std::to_string(line) + ": not valid JSON")) << rest;
}

TEST_F(JobFileReading, PlacesWrongJson) {
    const Cases cases{{"", "job.json:1: not valid JSON"},
                      {"[]", "job.json: expected an object, not a list"},
                      {R"({"steps": [{"args": [1, 2 3]}]})", "not valid JSON after steps[0].args[1]"},
                      {R"({"program": {"file": "C:\kernels"}})", "not valid JSON at program.file"},
                      {R"({"steps": [{"range": 1, "range": 2}]})", "steps[0]: the key \"range\" appears twice"},
                      {R"({"steps": [1, 2,]})", "after steps[1]: a comma too many"},
                      {"// mine\n{}", "not valid JSON: comments are not allowed"},
                      {R"({"a": [Infinity]})", R"(an infinity is "inf" or "-inf")"},
                      {R"({"a": [-Infinity]})", R"(an infinity is "inf" or "-inf")"},
                      {"{'version': 1}", "only plain double quotes"},
                      {"{“version”: 1}", "only plain double quotes"},
                      {"{\"description\": \"caf\xe9 noir\"}", "at description: the text is not UTF-8"},
                      {std::string("\xff\xfe{\0}\0", 6), "as UTF-16 does; save it as UTF-8"},
                      {R"({"description": "a\u0000b"})", "null character"},
                      {R"({"a": )" + std::string(100000, '['), "nested too deeply"},
                      {"{}", "\"version\" is missing"},
                      {R"({"version": 2, "novelty": 1})", "version: this jcl reads job files of version 1, not 2"},
                      {R"({"version": 1})", "\"program\" is missing"}};
    for (const auto& [json, error] : cases)
        EXPECT_THAT(errorIn(json), HasSubstr(error));
}

TEST_F(JobFileReading, PlacesWrongTopLevelValues) {
    const auto errorWith = [&](const char* key, const char* value) { return errorIn(jobWith({{key, value}})); };
    EXPECT_THAT(errorWith("repaet", "2"), HasSubstr("job.json: unknown key \"repaet\"; did you mean \"repeat\"?"));
    EXPECT_THAT(errorWith("repeat", "0"), HasSubstr("repeat: 0 is too small"));
    EXPECT_THAT(errorWith("steps", "[]"), HasSubstr("steps: needs at least one"));
    EXPECT_THAT(errorWith("parameters", R"({"a": "b", "b": "a"})"), HasSubstr("circle: a, b, a"));
    EXPECT_THAT(errorWith("parameters", R"({"x": 1})"), HasSubstr("parameters.x: a buffer has the same name"));
    EXPECT_THAT(errorWith("parameters", R"({"a-b": 1})"), HasSubstr("parameters.a-b: a parameter's name"));
    EXPECT_THAT(errorWith("program", R"({"file": "gone.cl"})"), HasSubstr("gone.cl"));
    EXPECT_THAT(errorWith("program", R"({"file": "k.cl", "defines": {"A B": 1}})"), HasSubstr("no name for a macro"));
}

TEST_F(JobFileReading, PlacesWrongBuffers) {
    const Cases cases{{"{}", "buffers.b: needs \"load\""},
                      {R"({"load": "gone.npy"})", "gone.npy: No such file"},
                      {R"({"load": ""})", "buffers.b.load: the path is empty"},
                      {R"({"like": "b"})", "buffers.b.like: these refer to each other"},
                      {R"({"like": "x", "type": "float"})", "buffers.b.type: unknown type \"float\""},
                      {R"({"like": "x", "channels": 3})", "is for a picture"},
                      {R"({"like": "x", "shape": [2, "1 - 2"]})", "buffers.b.shape[1]: -1 is too small"},
                      {R"({"like": "x", "shape": [2, -1]})", "buffers.b.shape[1]: -1 may stand for one size"},
                      {R"({"load": "x.npy", "shape": [2, -1, -1]})", "buffers.b.shape[2]: -1 may stand for one size"},
                      {R"({"load": "x.npy", "shape": [2, -1]})", "[2, 3, 4], not a shape of length 2"},
                      {R"({"load": "x.npy", "shape": [2, -1, 5]})", "[2, 3, 4], not float32 [2, 3, 5]"},
                      {R"({"like": "x", "shape": "x.size / 5"})", "whole number, not 4.8"},
                      {R"({"like": "x", "shape": 1e15})", "GiB of memory"},
                      {R"({"like": "x", "shape": [1e15, 1e15]})", "too large for any memory"},
                      {R"({"like": "x", "save": "gone/b.npy"})", "buffers.b.save: cannot write"},
                      {R"({"like": "x", "shape": 3, "save": "b.png"})", "cannot save float32 [3]"},
                      {R"({"like": "x", "save": "./x.npy"})", "buffers.x.save: the buffer \"b\" is also saved"}};
    for (const auto& [buffer, error] : cases)
        EXPECT_THAT(
            errorIn(jobWith({{"buffers", R"({"x": {"load": "x.npy", "save": "x.npy"}, "b": )" + buffer + "}"}})),
            HasSubstr(error));
}

TEST_F(JobFileReading, PlacesWrongArguments) {
    const Cases cases{{"true", ": expected a number, not true"},
                      {"[1, 2, 3, 4, 5]", ": a vector has"},
                      {R"([1, null])", "[1]: expected a number, not null"},
                      {R"({"inout": "x"})", ": unknown key \"inout\"; did you mean \"inOut\"?"},
                      {R"({"in": "y"})", ".in: unknown buffer \"y\""},
                      {R"({"in": "x", "out": "x"})", ": needs exactly one of"},
                      {R"({"slice": 1})", ": needs exactly one of"},
                      {R"({"in": "x", "halo": 1})", ": \"halo\" needs \"slice\""},
                      {R"({"in": "x", "slice": 1, "perGroup": 1})", ": has both"},
                      {R"({"in": "x", "slice": 1, "halo": [1]})", ".halo: expected one size, or"},
                      {R"({"in": "x", "slice": 1, "clip": 1})", ".clip: expected true or false"},
                      {R"({"in": "x", "wrap": true})", ": \"wrap\" needs \"slice\""},
                      {R"({"in": "x", "slice": 1, "planes": 2})", ".planes: expected [count, stride]"},
                      {R"({"in": "x", "slice": 1, "planes": [0, 4]})", ".planes[0]: 0 is too small"},
                      {R"({"in": "x", "slice": 1, "ranges": "x"})", ": \"ranges\" cannot go with \"slice\""},
                      {R"({"local": 4, "in": "x"})", ": \"local\" takes no other key"},
                      {R"({"struct": []})", ".struct: a struct needs a field"},
                      {R"({"struct": [{"uint8": 256}]})", ".struct[0].uint8: 256 is too large"},
                      {R"({"struct": [{"float32": 1e39}]})", ".struct[0].float32: 1e+39 is too large"}};
    for (const auto& [argument, error] : cases)
        EXPECT_THAT(errorIn(jobWith({{"steps", R"([{"kernel": "k", "range": 4, "args": [1, )" + argument + "]}]"}})),
                    HasSubstr("job.json: steps[0].args[1]" + error));
    EXPECT_THAT(errorIn(jobWith({{"steps", R"([{"kernel": "k", "range": [1, 1, 1, 1]}])"}})),
                HasSubstr("steps[0].range: the range has 4 dimensions"));
}

TEST_F(JobFileReading, AFailureOfTheFileSystemIsAnError) {
    const std::filesystem::path previous = std::filesystem::current_path();
    ASSERT_EQ(errorIn(jobWith()), "no error");
    std::filesystem::create_directory(folder.path() / "gone");
    std::filesystem::current_path(folder.path() / "gone");
    std::filesystem::remove(folder.path() / "gone");
    EXPECT_THAT(errorOf([] { cli::JobFile("../job.json"); }), HasSubstr("job.json: filesystem error"));
    std::filesystem::current_path(previous);
}

TEST_F(JobFileReading, BlamesTheFlagForAWrongOverride) {
    EXPECT_THAT(errorIn(jobWith(), {.set = {{"tiel", "1"}}}), HasSubstr("--set tiel: unknown parameter"));
    EXPECT_THAT(errorIn(jobWith(), {.set = {{"tile", "1 +"}}}), HasSubstr("--set tile: in \"1 +\""));
    EXPECT_THAT(errorIn(jobWith(), {.load = {{"x", "gone.npy"}}}), HasSubstr("--load x: gone.npy: No such file"));
    EXPECT_THAT(errorIn(jobWith(), {.save = {{"y", "y.npy"}}}), HasSubstr("--save y: unknown buffer"));
}

} // namespace
} // namespace jcl::test
