#include <tests/api/LocalGrid.h>

#include <boost/archive/binary_iarchive.hpp>
#include <boost/archive/binary_oarchive.hpp>
#include <boost/archive/text_iarchive.hpp>
#include <boost/archive/text_oarchive.hpp>
#include <boost/archive/xml_iarchive.hpp>
#include <boost/archive/xml_oarchive.hpp>

#include <sstream>

namespace jcl::test {
namespace {

namespace archive = boost::archive;
using boost::serialization::make_nvp;

class Archives : public LocalGrid {
protected:
    /// Two jobs that share a buffer, whose contents lie on the devices, and a program whose files are then gone.
    template <class Output> [[nodiscard]] std::string save() const {
        const TempFolder folder;
        folder.write("step.h", "#define STEP(x) (FACTOR * (x))\n");
        const Program program =
            Program::fromSource("#include <step.h>\nkernel void k(float shift, int sign, local int* unused, global "
                                "int* from, global int* to) {\n"
                                "    size_t i = get_global_id(0); to[i] = sign * STEP(from[i - 1]) + shift; }",
                                "-DFACTOR=2 -I" + folder.path().string());
        const Buffer<int> data(counting(8));
        grid.submit(add(10, data));
        const Job first = add(100, data);
        const Job second = Job(program.kernel("k"))
                               .range(6)
                               .offset(2)
                               .group(2)
                               .balance(proportional({1, 2}))
                               .args(literal("1"), -1, local<int>(2), in(data, slice().halo(1, 0)),
                                     out(Buffer<int>(8), perGroup(2).offset(2).clip()));
        std::ostringstream stream;
        Output(stream) << make_nvp("first", first) << make_nvp("second", second);
        return stream.str();
    }

    template <class Input> void loadAndRun(const std::string& bytes) const {
        std::istringstream stream(bytes);
        Job first;
        Job second;
        Input(stream) >> make_nvp("first", first) >> make_nvp("second", second);
        EXPECT_EQ(first.buffer(1), second.buffer(3));
        grid.submit(first);
        EXPECT_EQ(grid.submit(second).get().devices()[1].items(), 4U);
        EXPECT_THAT(Buffer<int>(second.buffer(4)).read(),
                    testing::ElementsAre(0, 0, -221, -223, -225, -227, -229, -231));
    }
};

TEST_F(Archives, OfEveryKindGiveBackRunnableJobsThatStillShare) {
    loadAndRun<archive::binary_iarchive>(save<archive::binary_oarchive>());
    loadAndRun<archive::text_iarchive>(save<archive::text_oarchive>());
    loadAndRun<archive::xml_iarchive>(save<archive::xml_oarchive>());
}

TEST_F(Archives, OfVersion3Open) {
    loadAndRun<archive::text_iarchive>(readFile(JCL_SOURCE_DIR "/tests/api/fixtures/version3-jobs.txt"));
}

TEST_F(Archives, KeepWrapAndPlanesButRefuseAFunction) {
    const Program program =
        Program::fromSource("kernel void turn(global int* from, global int* to) { size_t i = "
                            "get_global_id(0); to[i] = from[(i + 1) % 4] + from[4 + (i + 1) % 4]; }");
    Job job = Job(program.kernel("turn")).range(4).balance(even());
    job.args(in(Buffer<int>(counting(8)), slice().halo(0, 1).wrap().planes(2, 4)), out(Buffer<int>(4), slice()));
    std::ostringstream saved;
    archive::text_oarchive(saved) << job;
    for (const std::string& text : {saved.str(), readFile(JCL_SOURCE_DIR "/tests/api/fixtures/version3-planes.txt")}) {
        std::istringstream stream(text);
        archive::text_iarchive(stream) >> job;
        grid.submit(job);
        EXPECT_THAT(Buffer<int>(job.buffer(1)).read(), testing::ElementsAre(6, 8, 10, 4));
    }
    job.arg(0, in(job.buffer(0), ranges([](Range) { return std::vector<Range>{{0, 8}}; })));
    EXPECT_ERROR(archive::text_oarchive(saved) << job, ArgumentError, "cannot be archived");
}

TEST_F(Archives, KeepReductionsAndThoseOfVersion3StillRun) {
    const Program program = Program::fromSource(R"(
        int both(int a, int b) { return a & b; }
        void f(size_t i, global const int* x, jcl_object(int) top, jcl_object(int) bits) {
            jcl_fold(top, 0, x[i], i);
            jcl_fold(bits, 0, x[i]);
        })");
    Reduction reduction =
        Reduction(program, "f")
            .range(3)
            .args(in(Buffer<int>{7, 14, 6}, slice()), reduce(Buffer<std::int64_t>(1), Operator::ArgMax),
                  reduce(Buffer<int>(1), "both", -1));
    std::ostringstream saved;
    archive::text_oarchive(saved, archive::no_header) << reduction.balance(nonuniform(1, 2)).repeatable();
    for (const std::string& text :
         {saved.str(), readFile(JCL_SOURCE_DIR "/tests/api/fixtures/version3-reduction.txt")}) {
        std::istringstream stream(text);
        archive::text_iarchive(stream, archive::no_header) >> reduction;
        EXPECT_ERROR(grid.submit(reduction), ArgumentError, "it is repeatable, and its policy depends on timing");
        grid.submit(reduction.repeatable(false));
        EXPECT_THAT(Buffer<std::int64_t>(reduction.job().buffer(1)).read(), testing::ElementsAre(1));
        EXPECT_THAT(Buffer<int>(reduction.job().buffer(2)).read(), testing::ElementsAre(6));
    }
}

TEST_F(Archives, KeepATimeLimit) {
    const Kernel slow =
        Program::fromSource("kernel void k(global volatile int* x) { for (int i = 0; i < 1 << 29; ++i) ++*x; }")
            .kernel("k");
    Job job = Job(slow).range(1).args(Buffer<int>(1));
    std::ostringstream saved;
    archive::text_oarchive(saved, archive::no_header) << job.timeLimit(std::chrono::milliseconds(1));
    for (const std::string& text : {saved.str(), readFile(JCL_SOURCE_DIR "/tests/api/fixtures/version3.txt")}) {
        std::istringstream stream(text);
        archive::text_iarchive(stream, archive::no_header) >> job;
        EXPECT_ERROR(grid.submit(job.on(pocl)).get(), CancelledError, "time limit of 0.001 s");
    }
}

TEST_F(Archives, KeepAProgramsFilesAndTheirLines) {
    std::ostringstream saved;
    {
        const TempFolder folder;
        folder.write("parts/value.h", "#ifdef cl_khr_byte_addressable_store\n#define VALUE (BASE + 2)\n#endif\n"
                                      "#ifndef POCL_DEVICE_ADDRESS_BITS\n#error only PoCL\n#endif\n");
        const std::string path =
            folder.write("main.cl", "#include <value.h>\nkernel void k(global int* x) { *x = VALUE; }");
        archive::text_oarchive(saved, archive::no_header)
            << Program::fromFile(path, "-DBASE=40 -I" + (folder.path() / "parts").string());
    }
    const std::string fixtures = JCL_SOURCE_DIR "/tests/api/fixtures/";
    for (const std::string& text :
         {saved.str(), readFile(fixtures + "version3-includes.txt"), readFile(fixtures + "version4.txt")}) {
        Program program;
        std::istringstream stream(text);
        archive::text_iarchive(stream, archive::no_header) >> program;
        const Buffer<int> x(1);
        Job job = Job(program.kernel("k")).range(1).args(x);
        grid.submit(job.on(pocl));
        EXPECT_EQ(x.read()[0], 42);
        EXPECT_ERROR(grid.submit(job.on(oclgrind)), BuildError, "parts/value.h:5:");
    }
}

TEST_F(Archives, KeepEachStateOfABufferAndDoNotHoldIt) {
    std::stringstream stream;
    std::vector memory{0};
    const Buffer<int> none;
    archive::binary_oarchive output(stream);
    for (const Buffer<int>& data : {Buffer<int>(1), Buffer<int>::borrow(memory)}) {
        for (int i = 0; i < 2; ++i) {
            grid.submit(add(1, data));
            output << data;
        }
        grid.submit(add(1, data).on(oclgrind));
    }
    output << none;
    EXPECT_EQ(memory[0], 3);

    archive::binary_iarchive input(stream);
    Buffer<int> loaded;
    for (const int expected : {1, 2, 1, 2}) {
        input >> loaded;
        EXPECT_THAT(loaded.read(), testing::ElementsAre(expected));
    }
    input >> loaded;
    EXPECT_EQ(loaded, none);
}

TEST_F(Archives, ThatAreCutShortOrOfAnotherFormatLeaveTheHandleAsItWas) {
    std::ostringstream saved;
    const Buffer<int> original(counting(100));
    archive::binary_oarchive(saved, archive::no_header) << original;
    const auto load = [](const std::string& bytes, auto& buffer) {
        std::istringstream stream(bytes);
        archive::binary_iarchive(stream, archive::no_header) >> buffer;
    };
    Buffer<int> kept{1, 2};
    EXPECT_ERROR(load(saved.str().substr(0, 200), kept), FileError, "ends too early");
    std::string newer = saved.str();
    newer[newer.find('\4')] = 5;
    EXPECT_ERROR(load(newer, kept), FileError, "format 5");
    for (const char format : {1, 2}) {
        std::string older = saved.str();
        older[older.find('\4')] = format;
        EXPECT_ERROR(load(older, kept), FileError, "reads 3 to 4: it is damaged or older than JCL 0.1.0");
    }
    EXPECT_THAT(kept.read(), testing::ElementsAre(1, 2));

    Buffer<float> other{3};
    EXPECT_ERROR(load(saved.str(), other), ArgumentError, "another type");
    EXPECT_THAT(other.read(), testing::ElementsAre(3));
}

} // namespace
} // namespace jcl::test
