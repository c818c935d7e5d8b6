#include <jcl/jcl.h>
#include <jcl/launch/LocalCluster.h>
#include <tests/support/Expect.h>
#include <tests/support/Seeds.h>
#include <tests/support/Vendors.h>

#include <cmath>

#include <numeric>
#include <random>

namespace jcl::test {
namespace {

struct Extent {
    float least;
    float most;
    std::uint32_t count;
    bool operator==(const Extent&) const = default;
};

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr Extent noExtent{infinity, -infinity, 0};

constexpr const char* source = R"(
    typedef struct { float least, most; uint count; } Extent;
    Extent join(Extent a, Extent b) { return (Extent){fmin(a.least, b.least), fmax(a.most, b.most), a.count + b.count}; }
    uint either(uint a, uint b) { return a ^ b; }

    void atomics(size_t i, global const int* slots, global const float* x, jcl_object(float) sums,
                 jcl_object(long) longs, jcl_object(short) greatest, jcl_object(float) least, jcl_object(uint) bits) {
        jcl_fold(sums, slots[i], isnan(x[i]) ? 0 : x[i]);
        jcl_fold(longs, slots[i], (long)(i % 7) * 3000000000L - 8000000000L);
        jcl_fold(greatest, slots[i], (short)(i * 77));
        jcl_fold(least, slots[i], x[i]);
        jcl_fold(bits, slots[i], (uint)i * 2654435761U);
    }
    void locks(size_t i, global const int* slots, global const float* x, jcl_object(float) lowest,
               jcl_object(Extent) extents, jcl_object(uchar) products) {
        jcl_fold(lowest, slots[i], x[i], i);
        if (!isnan(x[i]))
            jcl_fold(extents, slots[i], (Extent){x[i], x[i], 1});
        jcl_fold(products, slots[i], (uchar)(2 * i + 1));
    }
    void total(size_t i, global const int* x, jcl_object(int) sum) { jcl_fold(sum, 0, x[i]); }
    void tenths(size_t i, int slots, jcl_object(float) sums) { jcl_fold(sums, i & (slots - 1), 0.1f); }
    float pick(jcl_cached float* x, size_t i) { return x[i]; }
    void signs(size_t i, jcl_cached uchar* slots, jcl_cached float* x, uint count, jcl_object(float) sums) {
        jcl_fold(sums, slots[i % count], pick(x, i % count));
    }
    void count(size_t i, jcl_object(ulong) counted) { jcl_fold(counted, 0, 1); }
    void wild(size_t i, jcl_object(double) few, jcl_object(double) many) {
        const double x = (double)(i * 2654435761U % 1000) * (i % 3 == 0 ? 1e9 / 3 : 1e-3);
        jcl_fold(few, 0, x);
        jcl_fold(many, i % 101, x);
    }
    kernel void tally(global const int* slots, global uint* bins, global int* greatest) {
        atomic_inc(&bins[slots[get_global_id(0)]]);
        atomic_max(greatest, (int)get_global_id(0));
    })";

/// Every kind of device: two CPU workers, one of them short of memory; a GPU, and a plain GPU, both played by a CPU;
/// Oclgrind; and this process's device.
class Reductions : public testing::Test {
protected:
    static void SetUpTestSuite() {
        static const Vendors slow(false, true);
        cluster = std::make_unique<launch::LocalCluster>();
        const std::vector<std::string> workers{
            cluster->add().address(),
            cluster->add({.arguments = {"--memory", "2M"}}).address(),
            cluster->add({.environment = {{"LD_PRELOAD", JCL_DISGUISE}}}).address(),
            cluster->add({.environment = {{"LD_PRELOAD", JCL_DISGUISE}, {"DISGUISE", "plain"}}}).address(),
            cluster->add({.environment = {{"OCL_ICD_VENDORS", slow.path()}}}).address(),
            "local"};
        grid = Grid::connect(workers, cluster->options());
        for (const std::string& worker : workers)
            devices.push_back(*std::ranges::find(grid.devices(), worker, &Device::worker));
    }

    static void TearDownTestSuite() {
        devices.clear();
        grid = {};
        cluster.reset();
    }

    enum Kind : std::uint8_t { Cpu, Small, Gpu, PlainGpu, Oclgrind, Local };

    static std::vector<Device> just(std::initializer_list<Kind> kinds) {
        std::vector<Device> chosen;
        for (const Kind kind : kinds)
            chosen.push_back(devices[kind]);
        return chosen;
    }

    static inline std::unique_ptr<launch::LocalCluster> cluster;
    static inline Grid grid;
    static inline std::vector<Device> devices;
    static inline const Program program = Program::fromSource(source);
};

/// Random elements, with ties, NaNs, and slots outside the objects; and what each reduction should make of them.
struct Case {
    Case(std::size_t count, std::size_t slotCount, unsigned seed) : slots(slotCount) {
        std::mt19937 random(seed);
        for (std::size_t i = 0; i < count; ++i) {
            const int slot = where.emplace_back(static_cast<int>(random() % (slots + 2)) - 1);
            const float x =
                xs.emplace_back(random() % 16 == 0 ? std::nanf("") : static_cast<float>(random() % 64) - 20);
            if (slot >= 0 && std::cmp_less(slot, slots))
                fold(i, slot, x);
        }
    }

    void fold(std::size_t i, int slot, float x) {
        longs[slot] += (static_cast<std::int64_t>(i % 7) * 3000000000) - 8000000000;
        greatest[slot] = std::max(greatest[slot], static_cast<std::int16_t>(i * 77));
        bits[slot] ^= static_cast<std::uint32_t>(i) * 2654435761U;
        products[slot] *= static_cast<std::uint8_t>((2 * i) + 1);
        if (std::isnan(x))
            return;
        sums[slot] += x;
        lowest[slot] = x < least[slot] ? static_cast<std::int64_t>(i) : lowest[slot];
        least[slot] = std::min(least[slot], x);
        extents[slot] = {least[slot], std::max(extents[slot].most, x), extents[slot].count + 1};
    }

    void check(const Grid& grid, const Program& program, const std::vector<Device>& devices,
               const Policy& policy) const {
        const Buffer<int> slotBuffer(where);
        const Buffer<float> xBuffer(xs);
        const Buffer<float> foundSums(slots);
        const Buffer<std::int64_t> foundLongs(slots);
        const Buffer<std::int16_t> foundGreatest(slots);
        const Buffer<float> foundLeast(slots);
        const Buffer<std::uint32_t> foundBits(slots);
        const Buffer<std::int64_t> foundLowest(slots);
        const Buffer<Extent> foundExtents(slots);
        const Buffer<std::uint8_t> foundProducts(slots);
        const auto run = [&](const char* function, const auto&... objects) {
            grid.submit(Reduction(program, function)
                            .range(xs.size())
                            .args(in(slotBuffer, slice()), in(xBuffer, slice()), objects...)
                            .on(devices)
                            .balance(policy));
        };
        run("atomics", reduce(foundSums, Operator::Sum), reduce(foundLongs, Operator::Sum),
            reduce(foundGreatest, Operator::Max), reduce(foundLeast, Operator::Min), reduce(foundBits, "either", 0));
        run("locks", reduce(foundLowest, Operator::ArgMin), reduce(foundExtents, "join", noExtent),
            reduce(foundProducts, Operator::Product));
        EXPECT_TRUE(foundSums.read() == sums);
        EXPECT_TRUE(foundLongs.read() == longs);
        EXPECT_TRUE(foundGreatest.read() == greatest);
        EXPECT_TRUE(foundLeast.read() == least);
        EXPECT_TRUE(foundBits.read() == bits);
        EXPECT_TRUE(foundLowest.read() == lowest);
        EXPECT_TRUE(foundExtents.read() == extents);
        EXPECT_TRUE(foundProducts.read() == products);
    }

    const std::size_t slots;
    std::vector<int> where;
    std::vector<float> xs;
    std::vector<float> sums = std::vector<float>(slots);
    std::vector<std::int64_t> longs = std::vector<std::int64_t>(slots);
    std::vector<std::int16_t> greatest = std::vector<std::int16_t>(slots, INT16_MIN);
    std::vector<float> least = std::vector<float>(slots, infinity);
    std::vector<std::uint32_t> bits = std::vector<std::uint32_t>(slots);
    std::vector<std::int64_t> lowest = std::vector<std::int64_t>(slots, -1);
    std::vector<Extent> extents = std::vector<Extent>(slots, noExtent);
    std::vector<std::uint8_t> products = std::vector<std::uint8_t>(slots, 1);
};

void expectRepeatable(const Grid& grid, const std::vector<Device>& devices) {
    const Buffer<double> few(1);
    const Buffer<double> many(101);
    Reduction wild = Reduction(Program::fromSource(source), "wild")
                         .range(300000)
                         .args(reduce(few, Operator::Sum), reduce(many, Operator::Sum))
                         .on(devices)
                         .repeatable();
    grid.submit(wild);
    const auto first = std::pair(few.read(), many.read());
    EXPECT_NEAR(std::reduce(first.second.begin(), first.second.end()) / first.first[0], 1, 1e-12);
    for (int run = 0; run < 10; ++run) {
        grid.submit(wild);
        EXPECT_TRUE(std::pair(few.read(), many.read()) == first);
    }
    EXPECT_ERROR(grid.submit(wild.balance(chunks())), ArgumentError, "depends on timing");
}

/// A slot for each few binades, of either sign, and some for what is not finite.
void expectSumsOfAllFloats(const Grid& grid, const Device& device) {
    constexpr std::size_t repeats = 7;
    constexpr int finite = 60;
    std::vector<std::uint8_t> slots{60, 60, 61, 62, 62, 63, 63};
    std::vector<float> values{infinity, 1, -infinity, infinity, -infinity, std::nanf(""), 1};
    std::vector<double> sums(finite);
    std::vector<double> scales(finite);
    std::mt19937 random(1); // NOLINT(cert-msc32-c,cert-msc51-cpp): the cases must repeat
    while (values.size() < 2001) {
        const int slot = slots.emplace_back(random() % finite);
        const float size =
            std::ldexp(static_cast<float>(random() >> 8), (4 * slot) - 149 + static_cast<int>(random() % 6));
        sums[slot] += repeats * static_cast<double>(values.emplace_back(random() % 3 < slot % 4U ? -size : size));
        scales[slot] += repeats * static_cast<double>(size);
    }
    const Buffer<float> found(64);
    grid.submit(Reduction(Program::fromSource(source), "signs")
                    .range(repeats * values.size())
                    .args(in(Buffer(slots)), in(Buffer(values)), values.size(), reduce(found, Operator::Sum))
                    .on(device));
    const std::vector<float> results = found.read();
    for (int slot = 0; slot < finite; ++slot)
        EXPECT_NEAR(results[slot], sums[slot], (1e-7 * std::abs(sums[slot])) + (1e-12 * scales[slot]))
            << device.name() << ", slot " << slot;
    EXPECT_THAT(std::vector(results.begin() + finite, results.end()),
                testing::ElementsAre(infinity, -infinity, testing::IsNan(), testing::IsNan()));
}

// Objects of these sizes lie in registers, in local memory and in global memory.
constexpr std::array<std::size_t, 3> sizes{3, 100, 9000};

TEST(ReductionsHere, EveryOperatorIsRightOnEachDevice) {
    const Grid grid = Grid::local();
    for (const Device& device : grid.devices()) {
        for (const std::size_t slots : sizes) {
            SCOPED_TRACE(testing::Message() << slots << " slots on " << device.name());
            Case(1000003, slots, 1).check(grid, Program::fromSource(source), {device}, adaptive());
        }
    }
}

TEST(ReductionsHere, SumsSpanAllFloats) {
    const Grid grid = Grid::local();
    for (const Device& device : grid.devices())
        expectSumsOfAllFloats(grid, device);
}

TEST(ReductionsHere, ARepeatableOneGivesTheSameBitsEveryTime) {
    const Grid grid = Grid::local();
    expectRepeatable(grid, grid.devices());
}

TEST_F(Reductions, EveryOperatorIsRightInEveryKindOfMemory) {
    for (const std::size_t slots : sizes) {
        for (const Kind kind : {Gpu, PlainGpu, Oclgrind}) {
            SCOPED_TRACE(testing::Message() << slots << " slots on device " << static_cast<int>(kind));
            Case(kind == Oclgrind ? 700 : 100003, slots, kind).check(grid, program, just({kind}), adaptive());
        }
    }
}

TEST_F(Reductions, AnyDevicesUnderAnyPolicyGiveTheSameResult) {
    for (const unsigned seed : test::seeds(30)) {
        SCOPED_TRACE(seed);
        std::mt19937 random(seed);
        std::vector<Device> chosen = just({Cpu, Small, Local});
        std::ranges::shuffle(chosen, random);
        chosen.erase(chosen.begin(), chosen.begin() + static_cast<int>(random() % 3));
        chosen.push_back(devices[Gpu]);
        const std::array policies{adaptive(), adaptive(), even(), proportional(), chunks(), nonuniform(1000, 3)};
        Case(random() % (1U << (random() % 20)), 100, seed).check(grid, program, chosen, policies.at(seed % 6));
    }
}

TEST_F(Reductions, EachElementCountsOnceAndAnEmptyRangeGivesTheIdentity) {
    for (const auto& chosen :
         {just({Cpu}), just({Cpu, Local}), just({Cpu, Small, Local}), just({Cpu, Small, Gpu, Oclgrind, Local})}) {
        Buffer<int> sum{5};
        const Buffer<int> ones(std::vector(1001, 1));
        Reduction total = Reduction(program, "total").args(in(ones, slice()), reduce(sum, Operator::Sum)).on(chosen);
        const Report report = grid.submit(total.range(1001).balance(even())).get();
        EXPECT_EQ(sum.read()[0], 1001);
        EXPECT_EQ(std::ranges::count_if(report.devices(), &DeviceReport::items), std::ssize(chosen));
        grid.submit(total.range(1000).offset(1).balance(adaptive()));
        EXPECT_EQ(sum.read()[0], 1000);
        grid.submit(total.range(0));
        EXPECT_EQ(sum.read()[0], 0);
    }
    const Buffer<int> least(1);
    grid.submit(Reduction(program, "total")
                    .range(1)
                    .args(in(Buffer<int>{7}, slice()), reduce(least, Operator::Min))
                    .on(just({Cpu, Small, Gpu, Local}))
                    .balance(even()));
    EXPECT_EQ(least.read()[0], 7);
}

TEST_F(Reductions, SumsOfFloatsKeepTheirAccuracy) {
    // Equal values err all the same way.
    for (const auto& [chosen, count, slots] :
         {std::tuple(just({Cpu, Local}), 1'000'000'000, 1), std::tuple(just({Gpu}), 1 << 23, 32),
          std::tuple(just({Cpu, PlainGpu}), 1 << 23, 32)}) {
        const Buffer<float> sums(slots);
        grid.submit(Reduction(program, "tenths")
                        .range(count)
                        .args(slots, reduce(sums, Operator::Sum))
                        .on(chosen)
                        .balance(chunks(count / 500)));
        const double exact = static_cast<double>(0.1F) * count / slots;
        EXPECT_THAT(sums.read(),
                    testing::Each(testing::FloatNear(static_cast<float>(exact), static_cast<float>(1e-7 * exact))));
    }
}

TEST_F(Reductions, SumsSpanAllFloats) {
    for (const Kind kind : {Gpu, PlainGpu, Oclgrind})
        expectSumsOfAllFloats(grid, devices[kind]);
}

TEST_F(Reductions, CountsAreExactPast32Bits) {
    constexpr std::uint64_t count = (std::uint64_t{1} << 32) + 12345;
    const Buffer<std::uint64_t> counted(1);
    grid.submit(Reduction(program, "count").range(count).args(reduce(counted, Operator::Sum)).on(just({Cpu, Local})));
    EXPECT_EQ(counted.read()[0], count);
}

TEST_F(Reductions, ARepeatableOneGivesTheSameBitsEveryTime) {
    expectRepeatable(grid, just({Cpu, Gpu, Local}));
}

TEST_F(Reductions, IterationsMoveOnlyTheObjects) {
    const Buffer<int> ones(std::vector(1 << 22, 1));
    const Buffer<int> sum(1);
    const Reduction total = Reduction(program, "total")
                                .range(ones.size())
                                .args(in(ones, slice()), reduce(sum, Operator::Sum))
                                .on(just({Cpu, Gpu}))
                                .balance(even());
    grid.submit(total).wait();
    for (int iteration = 0; iteration < 5; ++iteration) {
        const Report report = grid.submit(total).get();
        EXPECT_EQ(sum.read()[0], 1 << 22);
        for (const DeviceReport& device : report.devices()) {
            EXPECT_LE(device.bytesIn(), 128U);
            EXPECT_EQ(device.bytesFromClient(), 0U);
        }
    }
}

TEST_F(Reductions, AGpuTakesManyChunksAtATimeUnderTheNonuniformPolicy) {
    const Buffer<std::uint64_t> counted(1);
    const Report report = grid.submit(Reduction(program, "count")
                                          .range(1 << 20)
                                          .args(reduce(counted, Operator::Sum))
                                          .on(just({Cpu, Gpu}))
                                          .balance(nonuniform(1024, 8)))
                              .get();
    EXPECT_EQ(counted.read()[0], 1U << 20);
    for (const DeviceReport& device : report.devices()) {
        const std::uint64_t size = device.device() == devices[Gpu] ? 8192 : 1024;
        EXPECT_EQ(device.chunks(), (device.items() + size - 1) / size);
    }
}

TEST_F(Reductions, AnOrdinaryKernelGetsPrivateCopies) {
    std::vector<int> slots(5000);
    std::vector<std::uint32_t> expected(37);
    for (std::size_t i = 0; i < slots.size(); ++i)
        ++expected[slots[i] = static_cast<int>(i * i % 37)];
    for (const Policy& policy : {adaptive(), even(), chunks(100)}) {
        Buffer<std::uint32_t> bins(37);
        bins.fill(9);
        const Buffer<int> greatest{1 << 30};
        grid.submit(Job(program.kernel("tally"))
                        .range(slots.size())
                        .args(in(Buffer(slots), slice()), reduce(bins, Operator::Sum), reduce(greatest, Operator::Max))
                        .balance(policy));
        EXPECT_EQ(bins.read(), expected);
        EXPECT_EQ(greatest.read()[0], 4999);
    }
}

// Such a job declares nothing that would keep the check's own runs on one device.
TEST_F(Reductions, ALongJobThatWritesOnlyItsObjectPassesTheCheck) {
    const Program odd = Program::fromSource(R"(
        kernel void count(global int* odd) {
            uint x = get_global_id(0);
            for (int i = 0; i < 2000; ++i) x = x * 5 + (x >> 3) + 1;
            atomic_add(odd, x % 2);
        })");
    const Buffer<int> count(1);
    const Job job = Job(odd.kernel("count")).range(1 << 15).args(reduce(count, Operator::Sum)).on(just({Cpu, Local}));
    grid.submit(job).get();
    EXPECT_NO_THROW(job.check(grid));
}

TEST_F(Reductions, DataLargerThanTheDeviceStreamsThroughAndAnEmptyRangeNeedsNone) {
    const Buffer<int> ones(std::vector(3'000'000, 1));
    const Buffer<int> sum(1);
    Reduction total =
        Reduction(program, "total").args(in(ones, slice()), reduce(sum, Operator::Sum)).on(devices[Small]);
    for (const int count : {3'000'000, 0}) {
        grid.submit(total.range(count));
        EXPECT_EQ(sum.read()[0], count);
    }
}

TEST_F(Reductions, ObjectsThatDoNotFitAreRefusedWithBothSizes) {
    const Buffer<float> sums(1 << 18);
    const Reduction tenths = Reduction(program, "tenths").range(1).args(1, reduce(sums, Operator::Sum));
    EXPECT_ERROR(grid.submit(Job(tenths).on(devices[Small])).get(), DeviceError,
                 "need twice 2097152 bytes, and it has room for 1966080");
    EXPECT_THROW(std::ignore = sums.read(), SpoiledError);
}

} // namespace
} // namespace jcl::test
