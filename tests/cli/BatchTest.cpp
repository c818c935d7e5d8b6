#include <tests/cli/JclCommand.h>

namespace jcl::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// Doubles the numbers of each file in the folder "in".
class Batches : public JclCommand {
protected:
    Batches() {
        writeJob("twice");
        std::filesystem::create_directory(at("in"));
    }

    void addInput(const std::string& name, const std::vector<float>& values) const {
        saveValues(at("in/" + name), {values.size()}, values);
    }

    [[nodiscard]] CommandResult run(const std::string& results, Words flags = {}) const {
        flags.insert(flags.begin(), {"run", at("job.json"), "--each", "x=" + at("in/*"), "--save", "x=" + at(results)});
        return jcl(flags);
    }

    [[nodiscard]] std::vector<float> resultIn(const std::string& name) const {
        return valuesOf<float>(data::load(at("out/" + name)));
    }
};

TEST_F(Batches, RunEachFileAtItsOwnSizeOnWorkers) {
    constexpr std::size_t files = 30;
    for (std::size_t i = 1; i <= files; ++i)
        addInput(std::to_string(i) + ".npy", std::vector(100 * i, static_cast<float>(i)));
    const CommandResult result =
        shell(R"(cd "$1" && "$0" launch --local 2 -- "$0" run job.json --each 'x=in/*.npy' --save 'x=out/{stem}.npy')");
    ASSERT_EQ(result.status, 0) << result.err;
    EXPECT_THAT(result.out, HasSubstr("Ran 30 of 30 files"));
    for (std::size_t i = 1; i <= files; ++i)
        EXPECT_EQ(resultIn(std::to_string(i) + ".npy"), std::vector(100 * i, static_cast<float>(2 * i)));
}

TEST_F(Batches, NameAndSkipABadFileAndTakeNamesAsText) {
    addInput("a b {round} {stem}.v2.npy", {1});
    folder.write("in/broken.npy", "no array");
    addInput("c.npy", {3});
    folder.write("in/latin\xe9.npy", "");
    const CommandResult result = run("out/{stem}.npy", {"--json"});
    EXPECT_EQ(result.status, 1);
    EXPECT_EQ(result.out.find('\xe9'), std::string::npos);
    EXPECT_THAT(result.err, HasSubstr("skipped " + at("in/broken.npy")));
    EXPECT_THAT(parse(result.out)->getObject("skipped")->getValue<std::string>(at("in/broken.npy")),
                HasSubstr("is not a .npy file"));
    EXPECT_THAT(namesIn(at("out")), ElementsAre("a b {round} {stem}.v2.npy", "c.npy"));
    EXPECT_THAT(resultIn("c.npy"), ElementsAre(6));
}

TEST_F(Batches, ReplaceAnEarlierResultOnlyIfTold) {
    addInput("a.npy", {1});
    ASSERT_EQ(run("out/{stem}.npy").status, 0);
    addInput("a.npy", {5});
    addInput("b.npy", {2});
    const CommandResult second = run("out/{stem}.npy");
    EXPECT_EQ(second.status, 1);
    EXPECT_THAT(second.err, HasSubstr("a.npy exists already; --overwrite replaces it"));
    EXPECT_THAT(resultIn("a.npy"), ElementsAre(2));
    EXPECT_THAT(resultIn("b.npy"), ElementsAre(4));
    EXPECT_EQ(run("out/{stem}.npy", {"--overwrite"}).status, 0);
    EXPECT_THAT(resultIn("a.npy"), ElementsAre(10));
}

TEST_F(Batches, RunNothingIfResultsWouldReplaceInputsOrEachOther) {
    EXPECT_THAT(run("out/{stem}.npy").err, HasSubstr("no file matches"));
    addInput("a.npy", {1});
    std::filesystem::create_directory_symlink("in", at("link"));
    EXPECT_THAT(run("link/{stem}.npy", {"--overwrite"}).err, HasSubstr("would replace the input"));
    EXPECT_THAT(run("out/all.npy").err, HasSubstr("the path needs {stem}"));
    addInput("a.bin", {2});
    EXPECT_THAT(run("out/{stem}.npy", {"--overwrite"}).err, HasSubstr("would both be"));
    EXPECT_FALSE(std::filesystem::exists(at("out")));
    EXPECT_THAT(valuesOf<float>(data::load(at("in/a.npy"))), ElementsAre(1));
}

} // namespace
} // namespace jcl::test
