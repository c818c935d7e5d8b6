// C programs, as jclc compiles them and as GCC does.

#include <tests/compiler/Workers.h>
#include <tests/support/Figures.h>
#include <tests/support/RunCommand.h>
#include <tests/support/TempFolder.h>

#include <fmt/core.h>
#include <gmock/gmock.h>

namespace jcl::test {
namespace {

using testing::HasSubstr;

class CLoops : public testing::Test {
protected:
    [[nodiscard]] std::string built(const std::string& compiler, const std::string& source) const {
        std::string program = folder.path() / std::filesystem::path(compiler).filename();
        std::vector<std::string> command{compiler, "-O1", "-Wall", "-Werror", "-fopenmp", source, "-o", program, "-lm"};
#ifdef __SANITIZE_ADDRESS__
        if (compiler == jclc) // ASan crashes as it starts if only libjcl loads it, after libm
            command.emplace_back("-fsanitize=address");
#endif
        const CommandResult result = runCommand(command);
        EXPECT_EQ(result.status, 0) << result.err;
        return program;
    }

    /// With each loop in equal shares, if it splits.
    [[nodiscard]] CommandResult onWorkers(const std::string& program) const {
        return runCommand({program}, {{"JCL_WORKERS", workers->options().values().at("workers")},
                                      {"JCL_KEY_FILE", workers->keyFile()},
                                      {"JCL_SPLIT", "always"},
                                      {"JCL_EXPLAIN", "on"}});
    }

    /// The program is jclc's of that source. Numbers may differ by that part.
    void expectAsWithGcc(const std::string& source, const std::string& program, double tolerance) const {
        const CommandResult result = onWorkers(program);
        ASSERT_EQ(result.status, 0) << result.err;
        EXPECT_THAT(result.err,
                    testing::AllOf(HasSubstr(" iterations on "), testing::Not(HasSubstr(": 0 iterations"))));
        EXPECT_EQ(differenceBetween(result.out, runCommand({built("gcc", source)}).out, tolerance), "");
    }

    const std::string jclc = JCL_BIN_DIR "/jclc";
    const TempFolder folder;
    const launch::LocalCluster* workers = &threeWorkers();
};

TEST_F(CLoops, GiveWhatGccGives) {
    for (const char* name : {"language", "data"}) {
        const std::string source = fmt::format(JCL_SOURCE_DIR "/tests/compiler/programs/{}.c", name);
        expectAsWithGcc(source, built(jclc, source), 0);
    }
}

TEST_F(CLoops, HonourTheirClauses) {
    const std::string source = JCL_SOURCE_DIR "/tests/compiler/programs/clauses.c";
    const std::string program = built(jclc, source);
    const std::string wanted = runCommand({built("gcc", source)}).out;
    const CommandResult result = onWorkers(program);
    EXPECT_EQ(result.out, wanted) << result.err;
    EXPECT_THAT(result.err, HasSubstr(": 10 iterations on ")) << "30 chunks are shared by three workers";

    const CommandResult onHost = runCommand({program}, {{"OMP_TARGET_OFFLOAD", "disabled"}, {"JCL_EXPLAIN", "on"}});
    EXPECT_EQ(onHost.out, wanted);
    EXPECT_EQ(onHost.err, "");
}

TEST_F(CLoops, SeeOneDeviceWithItsOwnMemory) {
    const CommandResult result = onWorkers(built(jclc, JCL_SOURCE_DIR "/tests/compiler/programs/devices.c"));
    EXPECT_EQ(result.out, "done\n") << result.err;
}

TEST_F(CLoops, ThatAskForTheirThreadsGetOneAndAWarning) {
    const std::string source = folder.write("p.c", R"(int omp_get_thread_num(void), omp_get_num_threads(void);
        static int place(void) { return 10 * omp_get_num_threads() + omp_get_thread_num(); }
        int main(void) { int sum = 0, last = 0;
        #pragma omp target parallel for reduction(+ : sum) map(last)
        for (int i = 0; i < 9; ++i) sum += place() + (last++ != i);
        return sum; })");
    const std::string program = folder.path() / "p";
    EXPECT_THAT(runCommand({jclc, source, "-o", program}).err,
                HasSubstr("p.c:4: warning: one thread runs this loop, since it calls 'omp_get_num_threads'"));
    EXPECT_EQ(onWorkers(program).status, 90);
}

TEST_F(CLoops, ARegionForSeveralThreadsWithNoLoopIsWarnedOf) {
    for (const char* directive :
         {"target parallel num_threads(4)", "target teams num_teams(4)", "target map(n)\n#pragma omp parallel"}) {
        const std::string source = folder.write(
            "p.c", fmt::format("int main(void) {{ int n = 0;\n#pragma omp {} reduction(+ : n)\n++n; }}", directive));
        EXPECT_THAT(runCommand({jclc, "-c", source, "-o", folder.path() / "p.o"}).err,
                    HasSubstr("p.c:2: warning: this region runs once"));
    }
}

TEST_F(CLoops, MayBeUnmappedAtExitWhereTheirDataIsGone) {
    const auto exitingWith = [this](const char* motion) {
        return onWorkers(built(jclc, folder.write("p.c", fmt::format(R"(int a[9], atexit(void (*)(void));
            static void end(void) {{
                #pragma omp target exit data map({} : a)
            }}
            int main(void) {{
                atexit(end);
                #pragma omp target enter data map(to : a)
                #pragma omp target teams distribute parallel for
                for (int i = 0; i < 9; ++i) a[i] = i;
                return 7; }})",
                                                                     motion))));
    };
    EXPECT_EQ(exitingWith("delete").status, 7);
    const CommandResult late = exitingWith("from");
    EXPECT_EQ(late.status, 1);
    EXPECT_THAT(late.err, HasSubstr("p.c:3: error: the program is ending"));
}

TEST_F(CLoops, FailOnADeviceThatDoesNotExist) {
    const CommandResult result = onWorkers(built(jclc, folder.write("p.c", R"(int a[9]; int main(void) {
        #pragma omp target enter data map(to : a) device(2)
        })")));
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, HasSubstr("p.c:2: error: there is no device 2"));
}

TEST_F(CLoops, AreNeverLeftToTheHostUnasked) {
    const std::string region = "int main(void) { int a = 1;\n#pragma omp target map(a)\na = 0;\nreturn a; }\n";
    const std::vector<std::array<std::string, 3>> cases{
        {"p.cpp", region, "p.cpp:2: error: jclc takes 'target' only in C"},
        {"p.i", region, "p.i:2: error: jclc takes 'target' only in C"},
        {"p.c", "\n#pragma omp requires unified_shared_memory\n" + region, "p.c:2:"},
        {"p.c", "#include <omp.h>\nint f(int* p) { return omp_target_disassociate_ptr(p, 0); }",
         "p.c:2: error: jclc lacks 'omp_target_disassociate_ptr'"},
        {"p.c", R"(int list[9]; int size(void) { return list[0]; } void f(void) {
            #pragma omp target parallel for
            for (int i = 0; i < size(); ++i) list[i + 1] = 0; })",
         "p.c:3: error: the loop's bound calls a function that reads 'list'"}};
    for (const auto& [name, text, said] : cases) {
        const CommandResult result = runCommand({jclc, "-c", folder.write(name, text), "-o", folder.path() / "p.o"});
        EXPECT_EQ(result.status, 1) << said;
        EXPECT_THAT(result.err, HasSubstr(said));
    }
}

TEST_F(CLoops, AreJudgedAlikeByEachVersionOfClang) {
    const auto compiled = [this](const std::string& text) {
        return runCommand(
            {jclc, "-Wno-incompatible-pointer-types", "-c", folder.write("p.c", text), "-o", folder.path() / "p.o"});
    };
    const std::string loop = "\n#pragma omp target parallel for\nfor (int i = 0; i < 9; ++i) a[i].x = i; }";
    EXPECT_EQ(compiled("struct { int x; } a[9]; void g(int*); void f(void) { void (*p)(char*) = g;" + loop).err, "");
    EXPECT_THAT(compiled("struct { int x; union { int y; }; } a[9]; void f(void) {" + loop).err,
                HasSubstr("has a bit-field or a member with no name"));
}

TEST_F(CLoops, FindTheirSectionsOnGpusHoweverTheyAreAligned) {
    launch::LocalCluster gpus;
    for (int i = 0; i < 2; ++i)
        gpus.add({.environment = {{"LD_PRELOAD", JCL_DISGUISE}}});
    workers = &gpus;
    const std::string source = folder.write("p.c", R"(int printf(const char*, ...), all[999];
        int main(void) {
            for (int first = 0; first < 3; ++first) {
                #pragma omp target teams distribute parallel for map(all[first : 900])
                for (int i = first; i < 900; ++i)
                    all[i] = 3 * all[i] + i;
            }
            for (int i = 0; i < 999; ++i) printf("%d\n", all[i]); })");
    expectAsWithGcc(source, built(jclc, source), 0);
}

TEST_F(CLoops, OfTheSamplesGiveWhatGccGives) {
    for (const char* name : {"kmeans", "pca"})
        expectAsWithGcc(fmt::format(JCL_SOURCE_DIR "/samples/openmp/{}.c", name),
                        fmt::format(JCL_BIN_DIR "/sample-openmp-{}", name), 2e-4);
}

TEST_F(CLoops, HaveTheDependenciesThatGccLists) {
    folder.write("own.h", "#define ANSWER 0\n");
    const std::string source = folder.write("a.c", "#include \"own.h\"\nint main(void) { return ANSWER; }\n");
    const auto listed = [&](const std::string& compiler, std::vector<std::string> words) {
        const std::string file = folder.write("objects/a.d", "");
        words.insert(words.begin(), {"env", "--chdir", folder.path() / "objects", compiler, "-fopenmp", "--param",
                                     "max-unroll-times=2", source});
        const CommandResult result = runCommand(words);
        EXPECT_EQ(result.status, 0) << result.err;
        return result.out + readFile(file);
    };
    const std::string object = folder.path() / "objects/a.o";
    for (const auto& words : std::vector<std::vector<std::string>>{
             {"-MMD", "-c", "-o", object}, {"-MD", "-MTother", "-c", "-o" + object}, {"-MMD", "-c"}, {"-MM"}, {"-E"}}) {
        EXPECT_THAT(listed(jclc, words), testing::AllOf(HasSubstr("own.h"), listed("gcc", words))) << words[0];
    }
}

TEST_F(CLoops, OfTheFirstReleaseStillRun) {
    const std::string program = folder.path() / "old";
    ASSERT_EQ(runCommand({jclc, JCL_SOURCE_DIR "/tests/compiler/fixtures/version1.i", "-o", program}).status, 0);
    const CommandResult result = onWorkers(program);
    EXPECT_EQ(result.out, "8990 180 2\n") << result.err;
    EXPECT_THAT(result.err, HasSubstr(": 30 iterations"));
}

TEST_F(CLoops, AreMergedWhereTheirWritesAreNotProved) {
    const CommandResult result = onWorkers(built(jclc, folder.write("it's here.c", "\xEF\xBB\xBF"
                                                                                   R"c(int main(void) {
        int to[90] = {0}, where[90], found = 0;
        for (int i = 0; i < 90; ++i) where[i] = i * 7 % 90;
        _Pragma("omp target teams distribute parallel for map(found)")
        for (int i = 0; i < 90; ++i) {
            to[where[i]] = i;
            if (i == 50) found = 3;
        }
        return to[14] + found; })c")));
    EXPECT_EQ(result.status, 5);
    EXPECT_THAT(result.err, HasSubstr("it's here.c:4: 30 iterations on"));
}

TEST_F(CLoops, FailOnASectionThatIsTooShort) {
    const CommandResult result =
        onWorkers(built(jclc, folder.write("p.c", R"(int a[100], b[100], *p = a; int main(void) {
        #pragma omp target teams distribute parallel for map(to: p[0:90])
        for (int i = 0; i < 90; ++i)
            b[i] = p[i + 1]; })")));
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, HasSubstr("p.c:4 reads 'p' outside what is mapped"));
}

TEST_F(CLoops, FailOnMemoryThatIsNotMapped) {
    const CommandResult result = onWorkers(built(jclc, folder.write("p.c", R"(int main(int count, char** words) {
        char* name = words[0];
        #pragma omp target teams distribute parallel for
        for (int i = 0; i < count; ++i) name[i] = 0; })")));
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, HasSubstr("p.c:3: error: 'name' points to memory that is not mapped"));
}

TEST_F(CLoops, AreRefusedWithTheLineAndTheReason) {
    struct Case {
        std::string clauses;
        std::string body;
        std::string said;
    };
    const std::vector<Case> cases{
        {"", "a[i] = rand();", "8: error: 'rand' is neither defined in this file nor"},
        {"", "a[i] = down(i);", "2: error: 'down' is recursive"},
        {"", "a[i] = seen();", "3: error: 'count' is a static or global variable"},
        {"", "n += a[i];", "8: error: 'n' carries a value from one iteration to another"},
        {"firstprivate(n)", "int* p = &n; a[i] = ++*p;", "8: error: 'n' carries a value"},
        {"reduction(max: a)", "if (1L * i > a[0]) a[0] = 1L * i;", "8: error: the value may not fit"},
        {"", "a[i] = rows[i][0];", "8: error: a device cannot follow a pointer"},
        {"", "a[i] = list.next[i].next->value;", "8: error: a device cannot follow the pointer 'next'"},
        {"", "list.next = list.next->next;", "8: error: a device cannot change a pointer in a struct"},
        {"", "a[i] = tight.value;", "8: error: struct Tight is empty, packed or aligned"},
        {"", "int v[n]; v[0] = 1; a[i] = v[0];", "8: error: the array int[n] has no fixed length"},
        {"", "a[i] = i * 0.5L;", "8: error: a device has no type long double"},
        {"", "a[i] = (long)a;", "8: error: an address is another on each device"},
        {"", "int x = 0, *p = i ? a : &x; *p = 1;", "8: error: one pointer cannot stand for two kinds of memory"},
        {"", "a[i] = ({ 1; });", "8: error: jclc cannot translate '({ 1; })'"},
        {"", "\n#pragma omp atomic\n++*(char*)a;", "10: error: a device's atomic updates take numbers of 32 or 64"},
        {"", "\n#pragma omp atomic seq_cst\n++a[0];", "9: error: jclc lacks 'atomic' with 'seq_cst'"},
        {"", "\n#pragma omp critical\n++a[0];", "9: error: jclc lacks 'critical' within a loop"},
        {"", "int k = 0;\n#pragma omp simd linear(k)\nfor (int j = 0; j < 3; ++j) a[j] = k++;",
         "9: error: jclc lacks the clause 'linear'"},
        {"", "int v[2] = {0};\n#pragma omp parallel reduction(+: v)\nv[0] = 1;", "10: error: 'v' is reduced"},
        {"num_threads(2) schedule(static, 1) firstprivate(n)", "if (i < 2) n = i; a[i] = n;", "8: error: 'n' carries"},
        {"reduction(+: a)", "a[i] *= 2;", "8: error: 'a' is reduced"},
        {"reduction(+: a)", "a[i] = (a[i] + 1) * 2 + 1;", "8: error: 'a' is reduced"},
        {"reduction(+: a)", "a[i] = 1 - (a[i] + 1);", "8: error: 'a' is reduced"},
        {"reduction(+: a)", "a[i] += a[0];", "8: error: 'a' is reduced"},
        {"reduction(+: a)", "a[0] += 0.5;", "8: error: an integer would be rounded"},
        {"firstprivate(a)", "a[i] = 1;", "8: error: 'a' is a firstprivate array"},
        {"lastprivate(n)", "n = i;", "6: error: jclc lacks the clause 'lastprivate'"},
        {"defaultmap(to)", "a[i] = 0;", "6: error: jclc lacks 'defaultmap(to)'"},
        {"", "break;", "p.c:8:"}};
    for (const auto& [clauses, body, said] : cases) {
        const std::string source = folder.write("p.c", fmt::format(R"(int rand(void), count;
            int down(int x) {{ return x > 0 ? down(x - 1) : 0; }}
            int seen(void) {{ return count; }}
            struct List {{ struct List* next; int value; }} list; struct __attribute__((packed)) Tight {{ char c; int value; }} tight;
            void f(int n, int** rows) {{ int a[9] = {{0}};
            #pragma omp target teams distribute parallel for {}
            for (int i = 0; i < 9; ++i) {{
            {} }} }})",
                                                                   clauses, body));
        const std::string object = folder.path() / "p.o";
        const CommandResult result = runCommand({jclc, "-c", source, "-o", object});
        EXPECT_EQ(result.status, 1) << body;
        EXPECT_THAT(result.err, HasSubstr(said)) << body;
        EXPECT_FALSE(std::filesystem::exists(object)) << body;
    }
}

} // namespace
} // namespace jcl::test
