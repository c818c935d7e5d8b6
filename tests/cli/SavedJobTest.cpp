#include <jcl/jcl.h>
#include <jcl/protocol/Bytes.h>
#include <jcl/protocol/Seal.h>
#include <tests/cli/JclCommand.h>

namespace jcl::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class SavedJobs : public JclCommand {
protected:
    SavedJobs() {
        folder.write("scale.h", "#define SCALE 3");
        const Program source = Program::fromFile(folder.write("k.cl", R"(#include "scale.h"
            void weigh(size_t i, global const int* values, global int* scaled, jcl_object(int) total) {
                jcl_fold(total, 0, scaled[i] = SCALE * values[i]);
            })"));
        Reduction(source, "weigh")
            .range(3)
            .args(in(Buffer<int>{1, 2, 4}, slice()), overwrite(Buffer<int>(3), slice()),
                  accumulate(Buffer<int>{100}, Operator::Sum))
            .job()
            .save(path);
        std::filesystem::remove(at("scale.h"));
    }

    [[nodiscard]] std::string loadError(const std::string& bytes) const {
        return errorOf([&] { Job::load(folder.write("other.jcljob", bytes)); });
    }

    const std::string path = at("saved.jcljob");
};

TEST_F(SavedJobs, LoadWithTheirProgramAndDataAlsoFromVersion1) {
    for (const std::string& file : {path, fixture("version1.jcljob")}) {
        const Job job = Job::load(file);
        Grid::local().submit(job);
        EXPECT_THAT(Buffer<int>(job.buffer(1)).read(), ElementsAre(3, 6, 12));
        EXPECT_THAT(Buffer<int>(job.buffer(2)).read(), ElementsAre(121));
    }
}

TEST_F(SavedJobs, RunOnWorkersAndSaveArgumentsByNameOrNumber) {
    const CommandResult result = jcl({"launch", "--local", "2", "--", program, "run", path, "--balance=even", "--check",
                                      "--save", "scaled=" + at("scaled.npy"), "--save", "2=" + at("total.npy")});
    ASSERT_EQ(result.status, 0) << result.err;
    EXPECT_THAT(valuesOf<int>(data::load(at("scaled.npy"))), ElementsAre(3, 6, 12));
    EXPECT_THAT(valuesOf<int>(data::load(at("total.npy"))), ElementsAre(121));
    EXPECT_THAT(jcl({"run", path, "--save", "totl=" + at("x.npy")}).err, HasSubstr(R"(did you mean "total")"));
    EXPECT_THAT(jcl({"run", path, "--set", "n=1"}).err, HasSubstr("not for a saved job"));
}

TEST_F(SavedJobs, ThatAreDamagedOrForeignAreRefused) {
    const std::string bytes = readFile(path);
    for (std::size_t i = 0; i < bytes.size(); ++i) {
        std::string changed = bytes;
        changed[i] ^= 4;
        ASSERT_THAT(loadError(changed), HasSubstr("other.jcljob: is ")) << i;
        ASSERT_THAT(loadError(bytes.substr(0, i)), HasSubstr("other.jcljob: is ")) << i;
    }
    EXPECT_THAT(loadError("{}"), HasSubstr("is no saved job of JCL's"));
    EXPECT_THAT(loadError("jcl-job-2\n12345678"), HasSubstr("of a newer JCL"));
}

TEST_F(SavedJobs, CannotClaimMoreDataThanTheyHold) {
    constexpr std::string_view magic = "jcl-job-1\n";
    std::string contents(protocol::unsealed(magic, readFile(path)).value());
    const std::size_t values = contents.find(protocol::packed(std::vector{1, 2, 4}));
    ASSERT_NE(values, std::string::npos);
    contents.replace(values - 8, 8, protocol::packed(std::uint64_t{1} << 30));
    EXPECT_THAT(loadError(protocol::sealed(magic, contents)), HasSubstr("its field 'count' is out of range"));
}

} // namespace
} // namespace jcl::test
