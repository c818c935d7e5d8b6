#include <jcl/Error.h>
#include <jcl/executor/BuildCache.h>
#include <jcl/executor/Compiler.h>
#include <jcl/executor/DependencyTracker.h>
#include <jcl/executor/Devices.h>
#include <jcl/executor/Executor.h>
#include <tests/support/Mailbox.h>
#include <tests/support/TempFolder.h>

#include <gmock/gmock.h>

namespace jcl::executor {
namespace {

using namespace protocol; // NOLINT(google-build-using-namespace)
using testing::HasSubstr;

TEST(Gates, LetOnlyTheSameLaneFollowWhatHasStarted) {
    DependencyTracker dependencies;
    dependencies.add({{1}, {}, {{99}}, {}}, 0);
    dependencies.add({{2}, {}, {{1}}, {}}, 1);
    dependencies.add({{3}, {}, {{1}}, {}}, 0);
    const auto next = [&] { return dependencies.take().value_or(Instruction()).id.value; };
    EXPECT_EQ(next(), 1U);
    EXPECT_EQ(next(), 0U);
    dependencies.started({1});
    EXPECT_EQ(next(), 3U);
    EXPECT_EQ(next(), 0U);
    dependencies.ended({1});
    EXPECT_EQ(next(), 2U);
}

TEST(Cache, GivesBackAnEntryUnlessItIsAnothersOrDamaged) {
    const test::TempFolder folder;
    const BuildCache cache(folder.path(), {}, "text", "-w");
    EXPECT_FALSE(cache.load());
    cache.save({{Signature()}, "binary"});
    EXPECT_EQ(cache.load().value_or(BuildCache::Entry()).program, "binary");
    EXPECT_FALSE(BuildCache(folder.path(), {}, "text", "-g").load());

    const std::filesystem::path file = *std::filesystem::directory_iterator(folder.path() / "programs");
    std::filesystem::resize_file(file, std::filesystem::file_size(file) - 1);
    EXPECT_FALSE(cache.load());
}

class DriverPrograms : public testing::Test {
protected:
    /// As for the virtual device.
    BuiltProgram built(const std::string& text, const std::string& options = "") {
        ProgramSource source = ProgramSource::of(text, options, ProgramSource::Form::Built);
        source.maySplit = true;
        return compile(_driver, source, _macros, _cache.path());
    }

private:
    const test::TempFolder _cache;
    const Driver _driver{0, UINT64_MAX};
    DeviceMacros _macros{_driver, _cache.path()};
};

TEST_F(DriverPrograms, ComeWithTheirBuildForSplittingOnACpu) {
    const BuiltProgram program = built(R"(typedef global int* Ints;
        int id(void) { return get_global_id(0); }
        kernel void k(const Ints x, int n) { x[id()] = n; })",
                                       "-Werror");
    ASSERT_NE(program.forSplitting, nullptr);
    EXPECT_EQ(program.kernels.at(0).getInfo<CL_KERNEL_PROGRAM>(),
              program.forSplitting->kernels.at(0).getInfo<CL_KERNEL_PROGRAM>());
    EXPECT_EQ(program.signatures.at(0).parameters.size(), 2U);
    EXPECT_EQ(program.forSplitting->signatures.at(0).splitObstacle, "");
    EXPECT_EQ(program.log, "");
}

TEST_F(DriverPrograms, KeepTheLinesOfWarningsAndErrors) {
    const std::string start = "kernel void k(global int* x) {\n#pragma OPENCL FP_CONTRACT OFF\n";
    const BuiltProgram program = built(start + "*x = 1.5f;\n}\nkernel void l(global int* x) {\n*x = 2.5f; }");
    EXPECT_NE(program.forSplitting, nullptr);
    EXPECT_THAT(program.log, testing::AllOf(HasSubstr(":3:6"), HasSubstr(":6:6")));
    EXPECT_THAT([&] { built(start + "*x = missing; }"); }, testing::ThrowsMessage<BuildError>(HasSubstr(":3:6")));
}

TEST_F(DriverPrograms, AreBuiltAsWrittenIfTheRewritingFails) {
    const BuiltProgram program =
        built("constant int size = sizeof(get_global_id(0)); kernel void k(global int* x) { *x = size; }");
    EXPECT_EQ(program.forSplitting, nullptr);
    EXPECT_EQ(program.kernels.at(0).getInfo<CL_KERNEL_NUM_ARGS>(), 1U);
}

class Instructions : public testing::Test {
protected:
    Completion run(Instruction::Operation operation) {
        _executor.submit({{{++_last}, {}, {}, std::move(operation)}}, {});
        return _completions.take().at(0);
    }

private:
    const test::TempFolder _cache;
    test::Mailbox<std::vector<Completion>> _completions;
    Executor _executor{{0,
                        UINT64_MAX,
                        _cache.path(),
                        [this](std::vector<Completion> all) { _completions.put(std::move(all)); },
                        nullptr,
                        {},
                        1000,
                        3,
                        2}};
    std::uint64_t _last = 0;
};

TEST_F(Instructions, PastALimitAreRefused) {
    const auto build = [&](std::uint64_t id, const std::string& text) {
        const auto source = std::make_shared<ProgramSource>(ProgramSource::of(text));
        source->id = {id};
        return run(Build{source}).error;
    };
    EXPECT_THAT(build(1, std::string(ProgramSource::maxBytes + 1, ' ')), HasSubstr("may have 16 MiB"));
    for (std::uint64_t id = 1; id <= 4; ++id) {
        EXPECT_EQ(run(Allocate{{id}, {0, 8}}).error, id <= 3 ? "" : "a client may have 3 buffers on it");
        EXPECT_EQ(build(id, "kernel void clear(global int* word) { *word = 0; }\n"),
                  id <= 2 ? "" : "a client may have 2 programs on it");
    }
}

TEST_F(Instructions, GiveTheCompilerOnlyHarmlessOptions) {
    const auto build = [&](const std::string& options, bool forLinker) {
        auto source = ProgramSource::of("kernel void k(global int* x) { *x = 0; }", forLinker ? "" : options,
                                        forLinker ? ProgramSource::Form::Linked : ProgramSource::Form::Splittable);
        source.linkOptions = forLinker ? options : "";
        return run(Build{std::make_shared<ProgramSource>(source)});
    };
    for (const char* options :
         {"-o /tmp/x", "-save-temps=x", "-Xclang -load", "-Wp,-MD,x", "@file", "-w; touch x", "-cl-std=../x",
          "-DA='1 -o x'", "-D \"A -MF\" x", "--output=x", "-I /", "-s x", "-x c", "-cl-dump-ir=x", "-w$(>x)"}) {
        for (const bool forLinker : {false, true}) {
            const Completion refusal = build(options, forLinker);
            EXPECT_THAT(refusal.error, HasSubstr("is not allowed")) << options;
            EXPECT_TRUE(refusal.wrongOptions);
        }
    }
    EXPECT_EQ(build("-cl-std=CL1.2 -cl-mad-enable -w", false).error, "");
}

TEST_F(Instructions, BuildOnlyAReadingThatIsForTheirDevice) {
    const auto build = [&](std::vector<Reading> readings) {
        return run(Build{std::make_shared<ProgramSource>(ProgramSource{.units = {{std::move(readings), ""}}})});
    };
    const Reading other{"kernel void other(int x) {}", {"CHAR_BIT=9\n", "CHAR_BIT=8\nNOWHERE=1\n"}};
    const Completion built = build({other, {"kernel void own(int x) {}", {"CHAR_BIT\n", "CHAR_BIT=8\nNOWHERE\n"}}});
    ASSERT_EQ(built.signatures.size(), 1U);
    EXPECT_EQ(built.signatures[0].name, "own");
    EXPECT_THAT(build({other}).error, HasSubstr("has other macros"));
}

TEST_F(Instructions, ThatMakeNoSenseFailAndTheExecutorLives) {
    ASSERT_EQ(run(Allocate{{1}, {256, 512}}).error, "");
    for (const Interval outside :
         {Interval{UINT64_MAX - 3, 4}, Interval{0, 8}, Interval{510, 514}, Interval{256, 1ULL << 60}}) {
        EXPECT_THAT(run(Download{{1}, outside}).error, HasSubstr("outside its window"));
        EXPECT_THAT(run(Fill{{1}, outside, "abc"}).error, HasSubstr("outside its window"));
    }
    EXPECT_THAT(run(Allocate{{2}, {0, 1ULL << 60}, (1ULL << 60) - 1}).error, HasSubstr("cannot allocate"));
    EXPECT_THAT(run(Fill{{1}, {256, 260}, ""}).error, HasSubstr("without its pattern"));
    EXPECT_THAT(run(Send{{1}, {256, 260}, {1}}).error, HasSubstr("has no peers"));
    EXPECT_THAT(run(Copy{{2}, {1}, {256, 260}}).error, HasSubstr("could not be allocated"));
    EXPECT_THAT(run(Upload{{1}, {256, 260}}).error, HasSubstr("without its bytes"));
    EXPECT_THAT(run(Launch()).error, HasSubstr("not built"));
    EXPECT_NE(run(GrantAccess()).error, "");

    const auto source = ProgramSource::of("kernel void clear(global int* word) { *word = 0; }\n");
    ASSERT_EQ(run(Build{std::make_shared<ProgramSource>(source)}).signatures.size(), 1U);
    EXPECT_THAT(run(Launch()).error, HasSubstr("does not fit"));

    EXPECT_EQ(run(Upload{{1}, {300, 304}, nullptr, "abcd"}).error, "");
    EXPECT_EQ(run(Download{{1}, {301, 304}}).data, "bcd");
}

TEST_F(Instructions, TakeNoMoreMemoryThanTheLimit) {
    EXPECT_EQ(run(Allocate{{1}, {0, 600}}).error, "");
    EXPECT_THAT(run(Allocate{{2}, {0, 401}}).error, HasSubstr("may take 1000 bytes"));
    EXPECT_EQ(run(Release{{1}}).error, "");
    EXPECT_EQ(run(Allocate{{2}, {0, 1 << 20}, (1 << 20) - 1000}).error, "");
}

} // namespace
} // namespace jcl::executor
