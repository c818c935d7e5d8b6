#include <jcl/jcl.h>
#include <jcl/launch/LocalCluster.h>
#include <tests/support/Executors.h>
#include <tests/support/Expect.h>
#include <tests/support/RandomCommands.h>
#include <tests/support/Seeds.h>
#include <tests/support/Vendors.h>

#include <csignal>
#include <numeric>

namespace jcl::test {
namespace {

/// See ModelJob.
const Program modelProgram = Program::fromSource(R"(
    ulong input(int shape, ulong id, int side, ulong halo, ulong size) {
        if (shape == 0) return side == 0 ? id - min(id, halo) : min(id + halo, size - 1);
        if (shape == 3) return id * (7 + side) % size;
        if (shape == 4) return (id / 50 * 131 * (1 + side) + id % 50) % size;
        return (side == 0 ? id + size - halo : id + halo) % size;
    }
    kernel void model(global const uchar* from, global uchar* to, int shape, int mode, ulong halo, ulong size) {
        const ulong id = get_global_id(0);
        for (ulong base = 0; base <= (shape == 2 ? size : 0) && (mode != 1 || id % 3 != 0); base += size) {
            global uchar* byte = to + base + (shape == 4 ? size - 1 - id : id);
            *byte = (mode == 2 ? *byte * 3 : 1) + id + from[base + input(shape, id, 0, halo, size)] +
                    from[base + input(shape, id, 1, halo, size)];
        }
    })");

Job jobOf(const ModelJob& model, const Buffer<std::uint8_t>& from, const Buffer<std::uint8_t>& to) {
    using Shape = ModelJob::Shape;
    const std::size_t size = from.size() / model.planes();
    Pattern written = model.shape == Shape::Planes ? slice().planes(2, size) : slice();
    Pattern read = model.shape == Shape::Slice ? written.halo(model.halo) : written.halo(model.halo).wrap();
    if (model.shape == Shape::Scattered) {
        written = ranges([size](Range ids) { return std::vector<Range>{{size - ids.end, size - ids.begin}}; });
        read = ranges([model, size](Range ids) {
            std::vector<Range> elements;
            for (std::size_t i = 2 * ids.begin; i < 2 * ids.end; ++i)
                elements.push_back({model.input(i / 2, i % 2 == 0, size), model.input(i / 2, i % 2 == 0, size) + 1});
            return elements;
        });
    }
    const auto declare = std::array{out, inOut, overwrite}.at(static_cast<int>(model.mode) - 1);
    return Job(modelProgram.kernel("model"))
        .range(model.end - model.first)
        .offset(model.first)
        .args(in(from, model.shape == Shape::Whole ? whole() : read), declare(to, written),
              static_cast<int>(model.shape), static_cast<int>(model.mode), model.halo, size);
}

/// Random commands through the job API, on some of a grid's devices.
class Player : RandomCommands::Grid {
public:
    Player(const jcl::Grid& grid, unsigned seed, RandomCommands::Limits limits)
        : _grid(grid), _random(seed), _limits(limits) {
        std::ranges::sample(grid.devices(), std::back_inserter(_devices), 1 + (_random() % 5), _random);
        for (std::size_t i = 0; i < RandomCommands::buffers; ++i)
            _buffers.emplace_back(limits.size);
    }

    void play() {
        RandomCommands commands(_random, _limits, *this);
        for (int i = 0; i < 20; ++i)
            commands.next();
        commands.readAll();
    }

private:
    using Span = RandomCommands::Span;
    using Bytes = RandomCommands::Bytes;

    Region regionOf(Span span) { return {_buffers[span.buffer], span.begin, span.end - span.begin}; }

    void read(Span span, Bytes expected) override {
        Bytes bytes(expected.size());
        _buffers[span.buffer].read(bytes, span.begin);
        EXPECT_TRUE(bytes == expected);
    }
    void write(Span span, const Bytes& bytes) override { _buffers[span.buffer].write(bytes, span.begin); }
    void fill(Span span, const Bytes& pattern) override {
        _buffers[span.buffer].fill(pattern.front(), span.begin, span.end - span.begin);
    }
    void copy(Span from, Span to) override {
        if (_random() % 2 == 0)
            jcl::copy(regionOf(from), regionOf(to));
        else
            Team(_grid, {_devices[_random() % _devices.size()]}).broadcast(regionOf(from), {regionOf(to)});
    }
    void run(const ModelJob& model, std::size_t from, std::size_t to) override {
        const Policy policy = std::array{adaptive(), even(), even(), chunks()}.at(_random() % 4);
        _grid.submit(jobOf(model, _buffers[from], _buffers[to]).on(_devices).balance(policy));
    }

    const jcl::Grid _grid;
    std::mt19937 _random;
    const RandomCommands::Limits _limits;
    std::vector<Device> _devices;
    std::vector<Buffer<std::uint8_t>> _buffers;
};

class Resident : public testing::Test {
protected:
    Grid open(std::size_t workers, const std::vector<std::string>& arguments = {}) {
        while (cluster.workers().size() < workers)
            cluster.add({arguments});
        return Grid::open(cluster.options());
    }

    static void sweep(const Grid& grid, std::uint64_t size, bool wholes, unsigned cases) {
        for (const unsigned seed : test::seeds(cases)) {
            SCOPED_TRACE(seed);
            Player(grid, seed, {size, wholes, true, true, true}).play();
        }
    }

    /// Runs a stencil of so many steps, checks it, and returns the report of the last.
    static Report stencil(const Grid& grid, const ModelJob& model, int steps) {
        std::vector<std::uint8_t> values(model.end);
        std::iota(values.begin(), values.end(), 0);
        std::vector<std::uint8_t> next = values;
        std::array<Buffer<std::uint8_t>, 2> buffers{Buffer(values), Buffer(values)};
        Future last;
        for (int step = 0; step < steps; ++step, values.swap(next), std::swap(buffers[0], buffers[1])) {
            last = grid.submit(jobOf(model, buffers[0], buffers[1]).balance(even()));
            for (std::uint64_t id = 0; id < model.end; ++id)
                model.run(
                    id, model.end, [&](std::uint64_t index) { return values[index]; },
                    [&](std::uint64_t index) -> std::uint8_t& { return next[index]; });
        }
        EXPECT_TRUE(buffers[0].read() == values);
        return last.get();
    }

    launch::LocalCluster cluster;
};

TEST_F(Resident, AnyCommandsGiveTheResultOfRunningThemInOrder) {
    cluster.add({{"--memory=160K"}});
    cluster.add({{"--memory=256K"}});
    cluster.add({{"--encrypt=all"}});
    cluster.add();
    const std::string workers = cluster.options().values().at("workers");
    sweep(Grid::open(cluster.options().set("workers", workers + ",local")), 60000, true, 60);
}

TEST_F(Resident, AlsoOnDevicesWithMemoryOfTheirOwn) {
    const Vendors vendors(false, true);
    for (int i = 0; i < 2; ++i)
        cluster.add({.environment = {{"OCL_ICD_VENDORS", vendors.path()}}});
    sweep(open(3), 600, true, 10);
}

TEST_F(Resident, AlsoWhereAllTheDevicesTogetherAreTooSmall) {
    sweep(open(2, {"--memory=64K"}), 500000, false, 6);
}

TEST_F(Resident, HalosGoStraightFromWorkerToWorker) {
    const Grid grid = open(3, {"--memory=1G"}); // with no limit, they would compute in the client's memory
    for (const std::uint64_t halo : {1, 65536, 65537}) {
        const Report report = stencil(grid, {0, 6 * 65536, ModelJob::Mode::InOut, halo, ModelJob::Shape::Wrap}, 6);
        for (const DeviceReport& part : report.devices()) {
            EXPECT_EQ(part.bytesIn(), 2 * halo);
            EXPECT_EQ(part.bytesOut(), 2 * halo);
            EXPECT_EQ(part.bytesFromClient() + part.bytesToClient() + part.bytesRepartitioned(), 0U);
        }
    }
}

TEST_F(Resident, EachWorkerHoldsOnlyItsWindow) {
    const Report report =
        stencil(open(3, {"--memory=256K"}), {0, 330000, ModelJob::Mode::InOut, 8, ModelJob::Shape::Wrap}, 6);
    EXPECT_EQ(report.devices().at(1).bytesIn(), 16U);
}

TEST_F(Resident, WhatEveryWorkerReadsLeavesTheClientOnce) {
    const Grid grid = open(3, {"--shared-memory=off"});
    const Buffer<std::uint8_t> from(std::vector<std::uint8_t>(3 << 20, 1));
    const Buffer<std::uint8_t> to(from.size());
    const Job job = jobOf({0, 4096, ModelJob::Mode::Overwrite, 0, ModelJob::Shape::Whole}, from, to).balance(even());
    std::uint64_t sent = 0;
    for (const DeviceReport& part : grid.submit(job).get().devices()) {
        EXPECT_EQ(part.bytesIn(), from.size());
        sent += part.bytesFromClient();
    }
    EXPECT_EQ(sent, from.size());
    EXPECT_EQ(to.read()[4095], (1 + 4095 + 2) % 256);
}

TEST_F(Resident, WhatCannotFitIsRefusedWithBothSizes) {
    const Grid grid = open(1, {"--memory=1M"});
    EXPECT_EQ(grid.devices().at(0).memoryBytes(), 1U << 20);
    const Buffer<std::uint8_t> from(2000000);
    const Job job = jobOf({0, 64, ModelJob::Mode::Out, 0, ModelJob::Shape::Whole}, from, Buffer<std::uint8_t>(64));
    EXPECT_ERROR(grid.submit(job).get(), DeviceError,
                 "'from' needs 2000000 bytes in one piece, and it allocates at most 1048576");
}

TEST_F(Resident, FillsAndCopiesMoveNothing) {
    using Triple = std::array<float, 3>;
    const Vendors vendors(false, true);
    cluster.add({.environment = {{"OCL_ICD_VENDORS", vendors.path()}}});
    cluster.add();
    const Grid grid = Grid::open(cluster.options().set("recovery", "off")); // a checkpoint would move the data
    const Job bump = Job(Program::fromSource("kernel void bump(global float* x) { x[get_global_id(0) * 3000] += 1; }")
                             .kernel("bump"))
                         .range(64)
                         .balance(even());
    Buffer<Triple> first(64000);
    const Buffer<Triple> second(first.size());
    grid.submit(Job(bump).args(inOut(first, slice(1000))));
    first.fill({1, 2, 3}, 1, first.size() - 1);
    grid.submit(Job(bump).args(inOut(first, slice(1000))));
    copy(first, second);
    grid.submit(Job(bump).args(inOut(second, slice(1000)))).get();
    for (const DeviceReport& part : grid.report().devices())
        EXPECT_EQ(part.bytesIn() + part.bytesOut(), 0U);
    std::vector<Triple> expected(first.size(), {1, 2, 3});
    for (std::size_t i = 0; i < expected.size(); i += 1000)
        expected[i] = i == 0 ? Triple{3, 0, 0} : Triple{3, 2, 3};
    EXPECT_TRUE(second.read() == expected);
}

TEST_F(Resident, ManySmallTransfersMayExceedOneMessage) {
    constexpr std::size_t rows = 1024;
    constexpr std::size_t stride = 16400;
    const Grid grid = open(1);
    const Buffer<std::uint8_t> data(std::vector<std::uint8_t>(5 * rows * stride, 1));
    const Program program = Program::fromSource("kernel void k(global uchar* x) { ++x[get_global_id(0) * 82000]; }");
    const Job job =
        Job(program.kernel("k")).range(rows).balance(even()).args(inOut(data, ranges([](Range ids) {
                                                                            std::vector<Range> elements;
                                                                            for (std::size_t i = 5 * ids.begin;
                                                                                 i < 5 * ids.end; ++i)
                                                                                elements.push_back(
                                                                                    {i * stride, (i * stride) + 16000});
                                                                            return elements;
                                                                        })));
    grid.submit(job);
    EXPECT_EQ(std::ranges::count(data.read(), 2), rows);
}

TEST_F(Resident, ANeighbourThatIsLostAmidHalosChangesNothing) {
    const Grid grid = open(3);
    for (const std::uint64_t halo : {8, 70000}) {
        const ModelJob model{0, 240000, ModelJob::Mode::InOut, halo};
        std::array<Buffer<std::uint8_t>, 2> buffers{Buffer<std::uint8_t>(model.end), Buffer<std::uint8_t>(model.end)};
        const Job first = jobOf(model, buffers[0], buffers[1]).balance(even());
        const Job second = jobOf(model, buffers[1], buffers[0]).balance(even());
        grid.submit(first).get();
        const std::vector<int> victims = executorsOf(cluster.workers().at(halo == 8 ? 1 : 2));
        for (int step = 0; step < 100; ++step) {
            grid.submit(step % 2 == 0 ? second : first);
            if (step == 20)
                std::ranges::for_each(victims, [](int pid) { kill(pid, SIGKILL); });
        }
        const std::vector<std::uint8_t> found = buffers[1].read();

        for (Buffer<std::uint8_t>& buffer : buffers)
            buffer.fill(0);
        for (int step = 0; step <= 100; ++step)
            grid.submit(step % 2 == 0 ? first : second);
        EXPECT_TRUE(found == buffers[1].read());
    }
    EXPECT_GE(grid.report().rollbacks(), 2U);
}

} // namespace
} // namespace jcl::test
