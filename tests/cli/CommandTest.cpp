#include <tests/cli/JclCommand.h>

#include <array>
#include <csignal>
#include <sstream>

namespace jcl::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

TEST_F(JclCommand, ExplainsItself) {
    EXPECT_THAT(jcl({"--version"}).out, testing::MatchesRegex("jcl [0-9]+\\.[0-9]+\\.[0-9]+\n"));
    const std::string manual = readFile(JCL_SOURCE_DIR "/share/doc/commands.md");
    for (const std::string name : {"run", "devices", "launch", "keygen", "bench"}) {
        EXPECT_THAT(jcl({"--help"}).out, HasSubstr("  " + name));
        EXPECT_THAT(jcl({name, "--help"}).out, AllOf(HasSubstr("usage: jcl " + name), HasSubstr("JCL_KEY_FILE")));
        EXPECT_THAT(manual, HasSubstr("## jcl " + name));
    }
}

TEST_F(JclCommand, NamesTheCacheFolderThatHidesTheDevices) {
    const std::string cache = folder.write("file", "") + "/cache";
    const auto result = jcl({"devices"}, {{"XDG_CACHE_HOME", cache}});
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, HasSubstr("cannot write to the cache folder " + cache + ": Not a directory"));
}

TEST_F(JclCommand, RefusesWrongCommandLines) {
    const std::vector<std::pair<Words, std::string>> cases{
        {{}, "usage: jcl"},
        {{"device"}, "did you mean \"devices\""},
        {{"devices", "gpu"}, "unexpected argument \"gpu\""},
        {{"run"}, "name a job file"},
        {{"run", "a.json", "--balanse=even"}, "did you mean \"--balance\""},
        {{"run", "a.json", "--bal", "even"}, "unknown flag \"--bal\""},
        {{"run", "a.json", "--s=n=1"}, "unknown flag \"--s\""},
        {{"run", "a.json", "--JSON"}, "did you mean \"--json\""},
        {{"run", "a.json", "--balance"}, "balance"},
        {{"run", "a.json", "--balance", "fair"}, "fair"},
        {{"run", "a.json", "--balance", "nonuniform:4,x"}, "--balance: 'nonuniform:4,x'"},
        {{"run", "a.json", "--set", "n"}, "NAME=VALUE"},
        {{"run", "a.json", "--set", "n=1", "--set", "n=2"}, "twice"},
        {{"launch", "--local", "1"}, "name a command"},
        {{"launch", "--local", "0", "--", "true"}, "from 1 to"},
        {{"launch", "--local", "1", "--workers", "local", "--", "true"}, "cannot go with it"}};
    for (const auto& [words, error] : cases) {
        const auto result = jcl(words);
        EXPECT_EQ(result.status, 2) << error;
        EXPECT_THAT(result.err, HasSubstr(error));
        EXPECT_EQ(result.out, "");
    }
}

TEST_F(JclCommand, ListsDevices) {
    const auto device = parse(jcl({"devices", "--json"}).out)->getArray("devices")->getObject(0);
    EXPECT_EQ(device->getValue<std::string>("worker"), "local");
    EXPECT_GT(device->getValue<std::uint64_t>("memory_bytes"), 0U);
    EXPECT_THAT(jcl({"devices"}).out, HasSubstr(device->getValue<std::string>("name")));
    EXPECT_EQ(jcl({"devices", "--devices", "vendor=nobody"}).status, 1);
}

TEST_F(JclCommand, KeygenReplacesAKeyOnlyWhenAsked) {
    const std::string path = at("keys/key");
    EXPECT_THAT(jcl({"keygen"}, {{"JCL_KEY_FILE", path}}).out,
                AllOf(HasSubstr(path), HasSubstr("Fingerprint: "), HasSubstr("scp")));
    const std::string first = readFile(path);
    EXPECT_EQ(jcl({"keygen", "--key-file", path}).status, 1);
    EXPECT_EQ(readFile(path), first);
    EXPECT_EQ(jcl({"keygen", "--key-file", path, "--force"}).status, 0);
    EXPECT_NE(readFile(path), first);
    EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_read | fs::perms::owner_write);
    EXPECT_THAT(namesIn(at("keys")), ElementsAre("key"));
}

TEST_F(JclCommand, DoesNotCutVersion1sSixteenBitPictureDownToItsKernelsBytes) {
    const auto result = jcl({"run", fixture("version1.json"), "--save", "sums=" + at("sums.npy")});
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err,
                testing::HasSubstr("(uchar* picture): it takes a buffer of uchar, but was given one of ushort"));
}

TEST_F(JclCommand, RunsVersion1OnTwoWorkers) {
    saveValues<std::uint8_t>(at("picture.png"), {1, 3}, {0, 0, 255});
    const auto result =
        jcl({"launch", "--local", "2", "--", program, "run", fixture("version1.json"), "--json", "--balance", "even",
             "--set", "bias=7", "--save", "sums=" + at("sums.npy"), "--save", "marks=" + at("marks.npy"),
             "--save=values=" + at("values.npy"), "--load", "picture=" + at("picture.png")});
    ASSERT_EQ(result.status, 0) << result.err;
    EXPECT_THAT(valuesOf<float>(data::load(at("sums.npy"))), ElementsAre(26, 88, 152, 216, 280, 296));
    EXPECT_THAT(valuesOf<int>(data::load(at("marks.npy"))), ElementsAre(0, 0, 10, 10, 11, 11, 12, 12, 13, 13));
    EXPECT_THAT(valuesOf<std::int64_t>(data::load(at("values.npy"))),
                ElementsAre(-1, -9007199254740993, 25, 7, -3, 3, 24, 255));

    const auto report = parse(result.out);
    EXPECT_GT(report->getValue<double>("seconds"), 0);
    EXPECT_EQ(report->getArray("saved")->size(), 3U);
    const auto devices = report->getArray("devices");
    std::set<std::string> busyWorkers;
    int items = 0;
    for (unsigned i = 0; i < devices->size(); ++i) {
        const auto device = devices->getObject(i);
        items += device->getValue<int>("items");
        if (device->getValue<double>("busy_seconds") > 0 && device->getValue<int>("bytes_in") > 0 &&
            device->getValue<int>("bytes_out") > 0)
            busyWorkers.insert(device->getValue<std::string>("worker"));
    }
    EXPECT_EQ(items, 2 * (24 + 24 + 16 + 1));
    EXPECT_EQ(busyWorkers.size(), 2U);
}

TEST_F(JclCommand, FlagsPathsAreRelativeToTheWorkingFolder) {
    writeJob("twice");
    fs::create_directory(at("sub"));
    saveValues<float>(at("sub/mine.npy"), {3}, {1, 2, 3});
    const auto result =
        shell(R"(cd "$1/sub" && "$0" run ../job.json --load x=mine.npy --save x=mine.npy --set rounds=3)");
    EXPECT_THAT(result.out, AllOf(HasSubstr("Share"), HasSubstr("Saved mine.npy")));
    EXPECT_EQ(result.err, "") << "no progress bar without a terminal";
    EXPECT_THAT(valuesOf<float>(data::load(at("sub/mine.npy"))), ElementsAre(8, 16, 24));
    EXPECT_FALSE(fs::exists(at("out.npy")));
}

TEST_F(JclCommand, RunsOnEmptyData) {
    saveValues<float>(at("none.npy"), {0}, {});
    const auto result = jcl({"run", writeJob("twice"), "--load", "x=" + at("none.npy")});
    ASSERT_EQ(result.status, 0) << result.err;
    EXPECT_EQ(data::load(at("out.npy")).layout().text(), "float32 [0]");
}

TEST_F(JclCommand, LogsEachInstructionWithThoseThatItWaitsFor) {
    const Words run{"launch", "--local", "1", "--", program, "run", writeJob("twice")};
    EXPECT_THAT(jcl(run, {{"JCL_LOG", "plan"}}).err,
                AllOf(testing::ContainsRegex("#[0-9]+ on device 0: launch steps .*, after #[0-9]+"),
                      HasSubstr("download bytes 0 to ")));
    EXPECT_THAT(jcl(run).err, Not(HasSubstr("launch steps")));
    EXPECT_THAT(jcl(run, {{"JCL_LOG", "plans"}}).err, HasSubstr("'plans' from JCL_LOG is wrong"));
}

TEST_F(JclCommand, PrintfStaysOutOfTheJson) {
    EXPECT_THAT(jcl({"run", writeJob("talk")}).out, HasSubstr("hello 42\n"));
    const auto result = jcl({"run", writeJob("talk"), "--json"});
    EXPECT_TRUE(parse(result.out)->has("devices"));
    EXPECT_THAT(result.err, HasSubstr("hello 42\n"));
}

TEST_F(JclCommand, ASignalDuringTheSaveLeavesNoFile) {
    folder.write("k.cl", kernels);
    folder.write("job.json", R"({"version": 1, "program": {"file": "k.cl"},
        "buffers": {"a": {"type": "float32", "shape": 1, "save": "a.npy"},
                    "b": {"type": "uint8", "shape": [4000, 4000], "save": "b.png"}},
        "steps": [{"kernel": "twice", "range": 1, "args": ["a"]}]})");
    // A second temporary file exists only during the save, and encoding that picture takes long.
    const auto result = shell(R"("$0" run "$1/job.json" &
        until [ -e "$1/.jcl-$!-1.tmp" ] || [ -e "$1/b.png" ] || ! kill -0 $!; do sleep 0.01; done; kill $!; wait $!)");
    EXPECT_EQ(result.status, 128 + SIGTERM);
    EXPECT_THAT(namesIn(folder.path()), ElementsAre("job.json", "k.cl"));
}

TEST_F(JclCommand, LaunchReturnsTheCommandsStatus) {
    EXPECT_EQ(jcl({"launch", "sh", "-c", "exit 7"}).status, 7);
    EXPECT_EQ(jcl({"launch", "--", "sh", "-c", "kill -KILL $$"}).status, 128 + SIGKILL);
    EXPECT_EQ(jcl({"launch", "--", at("missing")}).status, 127);
    EXPECT_EQ(jcl({"launch", "--", folder.write("text", "")}).status, 126);
}

TEST_F(JclCommand, LaunchHandsOnWordsAndSettingsAsTheyAre) {
    EXPECT_EQ(jcl({"launch", "printf", "%s|", "a b", "$HOME;*", "--help", "--", ""}).out, "a b|$HOME;*|--help|--||");
    EXPECT_EQ(
        jcl({"launch", "--devices", "cpu", "printenv", "JCL_DEVICES", "JCL_WORKERS"}, {{"JCL_WORKERS", "local"}}).out,
        "cpu\nlocal\n");
}

TEST_F(JclCommand, LaunchPinsWorkersForwardsSignalsAndCleansUp) {
    const auto result = jcl({"launch", "--local", "2", "--", "sh", "-c", R"sh(
        trap 'exit 5' TERM
        echo "$JCL_KEY_FILE" "$(env -u OMP_NUM_THREADS nproc)"
        for status in $(grep -ls "^PPid:.$PPID\$" /proc/[0-9]*/status); do
            grep -q jcl-worker "$status" && echo "$status" "$(sed -n 's/Cpus_allowed_list://p' "$status")"
        done
        kill $PPID
        for _ in $(seq 100); do sleep 0.05; done)sh"});
    EXPECT_EQ(result.status, 5) << result.err;
    std::string key;
    int cores = 0;
    std::array<std::string, 2> worker;
    std::array<std::string, 2> pinnedTo;
    ASSERT_TRUE(std::istringstream(result.out) >> key >> cores >> worker[0] >> pinnedTo[0] >> worker[1] >> pinnedTo[1])
        << result.out;
    EXPECT_EQ(pinnedTo[0] != pinnedTo[1], cores >= 2);
    for (const std::string& path : {key, worker[0], worker[1]})
        EXPECT_FALSE(fs::exists(path)) << path;
}

TEST_F(JclCommand, LaunchRemovesTheKeyOfAKilledLaunchAndNotOfARunningOne) {
    const auto launch = [&](const std::string& script) {
        return jcl({"launch", "--local", "1", "--", "sh", "-c", script}, {{"TMPDIR", folder.path()}});
    };
    const std::string key = launch(R"(printf %s "$JCL_KEY_FILE"; kill -KILL $PPID)").out;
    ASSERT_TRUE(fs::exists(key));
    EXPECT_EQ(launch(R"("/proc/$PPID/exe" launch --local 1 true && test -e "$JCL_KEY_FILE")").status, 0);
    EXPECT_FALSE(fs::exists(key));
}

} // namespace
} // namespace jcl::test
