#include <tests/cli/JclCommand.h>

#include <numeric>

namespace jcl::test {
namespace {

using testing::HasSubstr;

/// The client may have 400 MiB, and the job has three buffers of 160 MiB.
class LargeData : public JclCommand {
protected:
    void SetUp() override {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
        GTEST_SKIP() << "a sanitizer needs more memory than the limit";
#endif
        std::vector<std::uint32_t> values(count);
        std::iota(values.begin(), values.end(), 0);
        saveValues(at("start.npy"), {count}, values);
        folder.write("k.cl", R"(kernel void add(global const uint* a, global const uint* b, global uint* sum) {
            sum[get_global_id(0)] = a[get_global_id(0)] + b[get_global_id(0)]; })");
        folder.write("job.json", R"({"version": 1, "program": {"file": "k.cl"}, "repeat": 3,
            "buffers": {"step": {"load": "start.npy"}, "now": {"load": "start.npy", "save": "end.npy"}, "next": {"like": "now"}},
            "steps": [{"kernel": "add", "range": "now.size", "args": [{"in": "now", "slice": 1}, {"in": "step", "slice": 1}, {"overwrite": "next", "slice": 1}]},
                      {"swap": ["now", "next"]}]})");
    }

    [[nodiscard]] CommandResult runWithScratch(const std::string& scratch) const {
        return shell(
            R"sh(cd "$1" && "$0" launch --local 2 -- sh -c 'ulimit -d 409600; TMPDIR=$1 exec "$0" run job.json --balance=even --checkpoint=state --checkpoint-every=0' "$0" )sh" +
            scratch);
    }

    static constexpr std::size_t count = 40 << 20;
};

TEST_F(LargeData, PassesThroughAClientThatCannotHoldItAndLeavesItsInputAlone) {
    const CommandResult result = runWithScratch(".");
    ASSERT_EQ(result.status, 0) << result.err;
    for (const auto& [name, factor] : {std::pair("start.npy", 1U), {"end.npy", 4U}}) {
        data::Array array = data::load(at(name));
        std::size_t wrong = 0;
        for (std::uint32_t i = 0; i < count; ++i)
            wrong += array.as<std::uint32_t>()[i] != factor * i ? 1 : 0;
        EXPECT_EQ(wrong, 0U) << name;
    }
    EXPECT_THAT(namesIn(folder.path()), testing::ElementsAre("end.npy", "job.json", "k.cl", "start.npy", "state"));
}

TEST_F(LargeData, WithNoRoomOnDiskIsRefusedByName) {
    const CommandResult result = runWithScratch("missing");
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, testing::AllOf(HasSubstr("too large"), HasSubstr("in missing"), HasSubstr("TMPDIR")));
}

} // namespace
} // namespace jcl::test
