#include <tests/cli/JclCommand.h>
#include <tests/support/HeldPort.h>

namespace jcl::test {
namespace {

using testing::HasSubstr;

class BadInput : public JclCommand {
protected:
    BadInput() { folder.write("out.npy", "old"); }

    /// Expects status 1, an error that has every one of `causes`, and no change to the folder.
    void expectFailure(const Words& words, const Words& causes,
                       const std::map<std::string, std::string>& environment = {}) const {
        const auto before = namesIn(folder.path());
        const auto result = jcl(words, environment);
        EXPECT_EQ(result.status, 1) << result.err;
        for (const std::string& cause : causes)
            EXPECT_THAT(result.err, HasSubstr(cause));
        EXPECT_EQ(result.out, "");
        EXPECT_EQ(readFile(at("out.npy")), "old");
        EXPECT_EQ(namesIn(folder.path()), before);
    }

    /// In process, and on two workers.
    void expectJobFails(const std::string& job, const Words& causes) const {
        expectFailure({"run", job, "--json"}, causes);
        expectFailure({"launch", "--local", "2", "--", program, "run", job, "--json"}, causes);
    }
};

TEST_F(BadInput, ABuildFailureNamesTheUsersFileAndLine) {
    const std::string job = writeJob("twice");
    folder.write("k.h", "\n\nint f(void) { return nobody; }");
    folder.write("k.cl", "#include \"k.h\"\nkernel void twice(global float* x) { x[0] = nothing; }");
    expectJobFails(job, {"job.json: steps[0]: ", "k.h:3", "nobody", "k.cl:2", "nothing"});
}

TEST_F(BadInput, AWrongKernelOrArgumentIsNamed) {
    expectJobFails(writeJob("thrice"), {"job.json: steps[0]: ", "no kernel 'thrice'"});
    expectJobFails(writeJob("twice", R"("x", 1)"), {"(x)", "was given 2"});
    expectJobFails(writeJob("twice", "1"), {"argument 0", "takes a buffer"});
}

TEST_F(BadInput, WrongSlicesAreNamed) {
    expectJobFails(writeJob("twice", R"({"inOut": "x", "slice": 2})"), {"argument 0", "past the end"});
    expectJobFails(writeJob("twice", R"({"inOut": "x", "slice": 1, "halo": 1})"), {"argument 0", "overlap"});
}

TEST_F(BadInput, AnOverrunOrAUsedCounterStopsTheJobBeforeItsFirstStep) {
    folder.write("k.cl", std::string(kernels) + R"(
        kernel void paint(global float* x, int width) { x[get_global_id(1) * width + get_global_id(0)] = 1; }
        kernel void list(global int* n, global float* x) { x[atomic_inc(n)] = get_global_id(0); })");
    const std::vector<std::pair<std::string, Words>> cases{
        {R"("paint", "range": [30, 50], "args": ["x", 50])", {"(float* x)", "1500", "2480", "range 50x30 would fit"}},
        {R"("twice", "range": 1536, "args": [{"inOut": "x"}])", {"(float* x)", "1500 elements", "needs 1536"}},
        {R"("list", "range": 1500, "args": [{"reduce": "n", "op": "sum"}, {"reduce": "x", "op": "sum"}])",
         {"(int* n): its value is used", "k.cl:6"}}};
    for (auto [step, causes] : cases) {
        const std::string job = folder.write("job.json", R"({"version": 1, "program": {"file": "k.cl"},
            "buffers": {"x": {"type": "float32", "shape": [30, 50], "save": "out.npy"}, "n": {"type": "int32", "shape": 1}},
            "steps": [{"kernel": "talk", "range": 1, "args": ["x"]}, {"kernel": )" +
                                                             step + "}]}");
        causes.emplace_back("job.json: steps[1]: ");
        expectFailure({"run", job}, causes);
        expectFailure({"run", job, "--check"}, causes);
    }
}

TEST_F(BadInput, AnUnknownEndingIsRawOnlyWhereTheJobSaysSo) {
    saveValues<float>(at("x.bin"), {2}, {1, 2});
    std::filesystem::copy(at("x.bin"), at("x.nii"));
    std::filesystem::copy(at("x.bin"), at("x.DAT"));
    folder.write("k.cl", kernels);
    const auto jobWith = [&](const std::string& raw) {
        return folder.write("job.json", R"({"version": 1, "program": {"file": "k.cl"},
            "steps": [{"kernel": "twice", "range": 2, "args": ["x"]}],
            "buffers": {"x": {"type": "float32", "load": "x.DAT", "save": "doubled", "raw": )" +
                                            raw + "}}}");
    };
    expectFailure({"run", jobWith("[]")}, {"buffers.x.load", R"("raw": ".dat")"});
    expectFailure({"run", jobWith(R"(".dat")")}, {"buffers.x.save", "no ending"});
    expectFailure({"run", jobWith("true")}, {"buffers.x.raw", "with its dot"});
    const std::string job = jobWith(R"([".dat", ""])");
    expectFailure({"run", job, "--load", "x=" + at("x.nii")}, {"does not read or write .nii"});
    ASSERT_EQ(jcl({"run", job}).status, 0);
    EXPECT_THAT(valuesOf<float>(data::load(at("doubled"), {.type = Scalar::Float, .raw = {""}})),
                testing::ElementsAre(2, 4));
}

TEST_F(BadInput, AWrongFileIsNamed) {
    expectFailure({"run", writeJob("twice", R"({"inOut": "x", "slices": 1})")}, {"unknown key \"slices\""});
    const std::string job = writeJob("twice");
    std::filesystem::resize_file(at("x.npy"), 150);
    expectFailure({"run", job}, {"x.npy: is truncated"});
    std::filesystem::remove(at("x.npy"));
    expectFailure({"run", job}, {"x.npy: No such file"});
}

TEST_F(BadInput, WithNoDeviceItSaysWhatToInstall) {
    const TempFolder noDrivers;
    const std::map<std::string, std::string> environment{{"OCL_ICD_VENDORS", noDrivers.path() / ""}};
    expectFailure({"run", writeJob("twice")}, {"pocl-opencl-icd"}, environment);
    expectFailure({"launch", "--local", "1", "--", "true"}, {"pocl-opencl-icd"}, environment);
}

TEST_F(BadInput, AWrongKeyFileIsNamed) {
    ASSERT_EQ(jcl({"keygen", "--key-file", at("other")}).status, 0);
    const std::string job = writeJob("twice");
    for (const std::string& key : {at("other"), at("missing"), job})
        expectFailure({"launch", "--local", "1", "--", program, "run", job, "--key-file", key}, {"key", key});
}

TEST_F(BadInput, AMistypedWorkerMakesNoKey) {
    const TempFolder config;
    // The resolver refuses this name without asking a server.
    expectFailure({"devices", "--workers", "node..1"}, {"is missing"}, {{"XDG_CONFIG_HOME", config.path()}});
    EXPECT_TRUE(std::filesystem::is_empty(config.path()));
}

TEST_F(BadInput, AnAbsentWorkerIsNamed) {
    const HeldPort port;
    ASSERT_EQ(jcl({"keygen", "--key-file", at("key")}).status, 0);
    expectFailure({"run", writeJob("twice"), "--workers", port.address(), "--key-file", at("key")},
                  {port.address(), "no worker answered"});
}

} // namespace
} // namespace jcl::test
