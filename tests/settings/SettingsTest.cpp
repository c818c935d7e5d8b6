#include <jcl/Error.h>
#include <jcl/settings/DeviceFilter.h>
#include <jcl/settings/DeviceLimits.h>
#include <jcl/system/Limits.h>
#include <tests/support/Expect.h>
#include <tests/support/TempFolder.h>

namespace jcl::settings {
namespace {

using testing::ElementsAre;

class Configuration : public testing::Test {
protected:
    Configuration() { setenv("XDG_CONFIG_HOME", folder.path().c_str(), 1); }
    ~Configuration() override { unsetenv("JCL_CORES"); }

    const test::TempFolder folder;
};

TEST_F(Configuration, CoresAreLeftToFeedAGpuUnlessTheUserSays) {
    std::vector<protocol::DeviceInfo> devices(2);
    devices[0].type = DeviceType::Cpu;
    devices[1].type = DeviceType::Gpu;
    devices[0].computeUnits = devices[1].computeUnits = 4096;
    applyLimits(devices, {0, 1}, Settings(Options().set("cores", "4000")));
    EXPECT_EQ(devices[0].computeUnits, 4000U);
    applyLimits(devices, {0}, Settings());
    const std::uint64_t alone = devices[0].computeUnits;
    applyLimits(devices, {0, 1}, Settings());
    EXPECT_LT(devices[0].computeUnits, std::max<std::uint64_t>(alone, 2));
    EXPECT_EQ(devices[1].computeUnits, 4096U);
}

TEST_F(Configuration, AFlagBeatsTheEnvironmentWhichBeatsTheFile) {
    EXPECT_EQ(Settings().text("cores"), "0");
    folder.write("jcl/jcl.conf", "cores = 1\n");
    EXPECT_EQ(Settings().text("cores"), "1");
    setenv("JCL_CORES", "2", 1);
    EXPECT_EQ(Settings().text("cores"), "2");
    EXPECT_EQ(Settings(Options().set("cores", "3")).text("cores"), "3");
}

TEST_F(Configuration, ReadsAFileAsPeopleSaveIt) {
    folder.write("jcl/jcl.conf", "\xEF\xBB\xBF# mine\r\n\r\n  workers = a:1, b \r\ncores=4");
    EXPECT_EQ(Settings().text("workers"), "a:1, b");
    EXPECT_EQ(Settings().number("cores", 0, 9), 4);
}

TEST_F(Configuration, TakesCommentsAfterValues) {
    folder.write("jcl/jcl.conf",
                 "devices = cpu  # note\r\nworkers = # none \\\ncores = 4\t#all\ncache = /a#b \\#c # d");
    EXPECT_EQ(Settings().text("devices"), "cpu");
    EXPECT_EQ(Settings().text("cores"), "4");
    EXPECT_THAT(Settings().workers(), testing::IsEmpty());
    unsetenv("JCL_CACHE");
    EXPECT_EQ(Settings().text("cache"), "/a#b #c");
}

TEST_F(Configuration, NamesWhatIsWrongAndWhereItCameFrom) {
    setenv("JCL_CORES", "many", 1);
    EXPECT_ERROR((void)Settings().number("cores", 0, 9), SettingsError, "'many' from JCL_CORES");
    EXPECT_ERROR((void)Settings(Options().set("encrypt", "no")).encryption(), SettingsError, "--encrypt");
    const std::string path = folder.write("jcl/jcl.conf", "wokers = a\n");
    EXPECT_ERROR(Settings(), SettingsError, "'wokers' from " + path);
    folder.write("jcl/jcl.conf", "workers node1\n");
    EXPECT_ERROR(Settings(), SettingsError, "should have the form 'name = value'");
}

TEST_F(Configuration, TheShippedFileHoldsEverySettingAtItsDefault) {
    std::string text = test::readFile(JCL_SOURCE_DIR "/share/jcl.conf");
    for (const Setting& setting : table()) {
        const std::size_t line = text.find("\n#" + std::string(setting.name) + " =");
        ASSERT_NE(line, std::string::npos) << setting.name;
        text.erase(line + 1, 1);
    }
    folder.write("jcl/jcl.conf", text);
    unsetenv("JCL_HISTORY"); // which all other tests have off
    for (const Setting& setting : table())
        EXPECT_EQ(Settings().text(setting.name), setting.fallback);
}

TEST(Manual, HasEachRowOfTheTable) {
    const std::string page = test::readFile(JCL_SOURCE_DIR "/share/doc/settings.md");
    for (const Setting& setting : table()) {
        std::string row = "| `" + std::string(setting.name) + "` | `" + setting.variable() + "` | ";
        row.append(setting.client ? "client" : "").append(setting.client && setting.worker ? ", " : "");
        row.append(setting.worker ? "worker" : "")
            .append(" | ")
            .append(setting.fallback)
            .append(" | ")
            .append(setting.help);
        EXPECT_TRUE(page.find(row) != std::string::npos) << row << " |";
    }
}

TEST(Memory, IsReadAsPeopleWriteIt) {
    const auto limit = [](const char* text) { return Settings(Options().set("memory", text)).memoryLimit(); };
    EXPECT_EQ(limit("0"), 0U);
    EXPECT_EQ(limit("65536"), 65536U);
    EXPECT_EQ(limit("512m"), 512U << 20);
    EXPECT_EQ(limit("1.5 GiB"), 3U << 29);
    EXPECT_EQ(limit("2TB"), 2ULL << 40);
    for (const char* wrong : {"512", "-1G", "1,5G", "G", "lots", "1e9", "999999999999T"})
        EXPECT_ERROR(std::ignore = limit(wrong), SettingsError, "such as 512M");
}

TEST(Filter, PicksByEachKindOfTermWithGpusFirst) {
    const std::vector<protocol::DeviceInfo> devices{
        {.name = "c",
         .vendor = "AMD",
         .driver = "PoCL",
         .host = "one",
         .worker = "local",
         .type = DeviceType::Cpu,
         .doubles = true},
        {.name = "g",
         .vendor = "NVIDIA Corp",
         .driver = "",
         .host = "Two",
         .worker = "10.0.0.2:7420",
         .type = DeviceType::Gpu},
        {.name = "o", .vendor = "", .driver = "", .host = "two", .worker = "two:7500"}};
    const auto select = [&](const char* text) {
        return DeviceFilter(Settings(Options().set("devices", text))).select(devices);
    };
    EXPECT_THAT(select(""), ElementsAre(1, 0, 2));
    EXPECT_THAT(select("CPU, other"), ElementsAre(0, 2));
    EXPECT_THAT(select("vendor=nvidia"), ElementsAre(1));
    EXPECT_THAT(select("host=two,count=1"), ElementsAre(1));
    EXPECT_THAT(select("host=10.0.0.2"), ElementsAre(1));
    EXPECT_THAT(select("doubles"), ElementsAre(0));
    EXPECT_ERROR(select("gpus"), SettingsError, "'gpus'");
}

TEST(ControlGroups, LimitMemoryByTheLeastOnTheWayToTheProcess) {
    const test::TempFolder root;
    EXPECT_EQ(system::limitOfGroups(root.path()), UINT64_MAX);
    root.write("proc/self/cgroup", "0::/jobs/7/step\n");
    root.write("sys/fs/cgroup/jobs/memory.max", "9000\n");
    root.write("sys/fs/cgroup/jobs/7/memory.max", "5000\n");
    root.write("sys/fs/cgroup/jobs/7/step/memory.max", "max\n");
    root.write("sys/fs/cgroup/jobs/8/memory.max", "10\n");
    EXPECT_EQ(system::limitOfGroups(root.path()), 5000U);
    root.write("proc/self/cgroup", "5:cpu,cpuacct:/jobs/8\n4:memory:/old\n");
    root.write("sys/fs/cgroup/memory/old/memory.limit_in_bytes", "3000\n");
    EXPECT_EQ(system::limitOfGroups(root.path()), 3000U);
}

} // namespace
} // namespace jcl::settings
