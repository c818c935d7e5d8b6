// Whole runs of `jcl run`: with checkpoints, with more data than the client may hold, and over many files.

#include <jcl/data/DataFile.h>
#include <jcl/launch/LocalCluster.h>
#include <jcl/protocol/Seal.h>
#include <jcl/system/ChildProcess.h>
#include <jcl/system/Cores.h>
#include <tests/bench/harness/Benchmark.h>
#include <tests/bench/harness/MemoryGroup.h>
#include <tests/bench/harness/Subprocess.h>
#include <tests/bench/harness/Workers.h>
#include <tests/support/TempFolder.h>

#include <fmt/core.h>

#include <set>

namespace jcl::benchmarks {
namespace {

namespace fs = std::filesystem;

/// Workers, and a folder in which `jcl run` uses them.
class JobFolder : public test::TempFolder {
public:
    explicit JobFolder(std::size_t workers) : places(equalWorkers(workers)) {
        for (const launch::WorkerSetup& place : places)
            all += (all.empty() ? "" : ",") + cluster.add(place).address();
    }

    /// `before` is a shell command that runs first, in the same process.
    [[nodiscard]] double secondsToRun(const std::string& flags, const std::string& workers,
                                      const std::vector<int>& cores = {}, const std::string& before = ":") const {
        Subprocess::limitLife(lifeSeconds * 3);
        return cli::secondsOf([&] {
            system::ChildProcess run(
                {"/bin/sh", "-c", before + R"(; exec "$0" run >/dev/null )" + flags,
                 (fs::path(system::ownProgram()).parent_path() / "jcl").string()},
                {.environment = {{"JCL_WORKERS", workers}, {"JCL_KEY_FILE", cluster.keyFile()}, {"TMPDIR", path()}},
                 .cores = cores,
                 .folder = path()});
            run.stop(0);
            if (run.status() != 0)
                throw std::runtime_error("jcl run failed");
        });
    }

    const std::vector<launch::WorkerSetup> places;
    launch::LocalCluster cluster;
    std::string all;
};

std::uint32_t startingCell(std::uint64_t index) {
    return static_cast<std::uint32_t>(index * 2654435761U) >> 8;
}

/// Writes stencil.json, which runs from start.npy to end.npy. Its cells are integers, so that results are exact.
void writeStencil(const JobFolder& folder, std::size_t height, std::size_t width) {
    folder.write("stencil.cl", R"(kernel void relax(global const uint* u, global uint* next) {
        const size_t x = get_global_id(0), y = get_global_id(1), width = get_global_size(0), i = y * width + x;
        const bool edge = x == 0 || y == 0 || x + 1 == width || y + 1 == get_global_size(1);
        next[i] = edge ? u[i] : (u[i - 1] + u[i + 1] + u[i - width] + u[i + width]) / 4; })");
    folder.write("stencil.json", R"({"version": 1, "program": {"file": "stencil.cl"},
        "parameters": {"rounds": 1, "width": "u.shape[1]"}, "repeat": "rounds",
        "buffers": {"u": {"load": "start.npy", "save": "end.npy"}, "next": {"like": "u"}},
        "steps": [{"kernel": "relax", "range": ["width", "u.shape[0]"],
                   "args": [{"in": "u", "slice": "width", "halo": "width"}, {"overwrite": "next", "slice": "width"}]},
                  {"swap": ["u", "next"]}]})");
    data::PendingFile file(folder.path() / "start.npy");
    data::write(file, {Scalar::UInt32, {height, width}}, [](std::span<std::byte> piece, std::size_t offset) {
        auto* cells = reinterpret_cast<std::uint32_t*>(piece.data());
        for (std::size_t i = 0; i < piece.size() / 4; ++i)
            cells[i] = startingCell((offset / 4) + i);
    });
    file.flush();
    file.commit();
}

/// The cell after so many rounds, computed here.
std::uint32_t cellAfter(std::size_t rounds, std::size_t y, std::size_t x, std::size_t height, std::size_t width) {
    if (rounds == 0 || x == 0 || y == 0 || x + 1 == width || y + 1 == height)
        return startingCell((y * width) + x);
    const auto before = [&](std::size_t row, std::size_t column) {
        return cellAfter(rounds - 1, row, column, height, width);
    };
    return (before(y, x - 1) + before(y, x + 1) + before(y - 1, x) + before(y + 1, x)) / 4;
}

std::uint64_t checksumOf(const data::Array& array) {
    return protocol::checksumOf({reinterpret_cast<const char*>(array.bytes().data()), array.bytes().size()});
}

void requireOneResult(const std::set<std::uint64_t>& checksums) {
    if (checksums.size() != 1)
        throw std::runtime_error("wrong result: it differs between the runs");
}

void checkpointCost(const Context& context) {
    const JobFolder folder(4);
    const std::size_t side = context.quick ? 128 : 2048;
    writeStencil(folder, side, side);
    const auto secondsOf = [&](std::size_t rounds, const char* flags) {
        return folder.secondsToRun(fmt::format("stencil.json --set rounds={} {}", rounds, flags), folder.all);
    };
    const std::size_t rounds = context.size({20, 1'000'000, 12}, [&](std::size_t some) { return secondsOf(some, ""); });
    std::set<std::uint64_t> checksums;
    const auto sample = [&](const char* flags) {
        const double seconds = secondsOf(rounds, flags);
        checksums.insert(checksumOf(data::load(folder.path() / "end.npy")));
        return seconds;
    };
    const std::vector<double> seconds = context.rounds(0, 0).medians(
        {{"with", [&] { return sample("--checkpoint state"); }}, {"without", [&] { return sample(""); }}});
    requireOneResult(checksums);
    context.table().note(fmt::format("{0} x {0} cells, {1} rounds", side, rounds));
    context.table().add({"with checkpoints, against without", "s", seconds[0], seconds[1], Target::ratioAtMost(1.03)});
}

void beyondMemory(const Context& context) {
    constexpr std::size_t rounds = 4;
    const std::size_t height = context.quick ? 64 : 1 << 15;
    const std::size_t width = context.quick ? 64 : 1 << 15;
    std::optional<MemoryGroup> group;
    if (!context.quick && !group.emplace(512 << 20).exists())
        return context.table().notMeasured("time", "no control group can be made here");
    const JobFolder folder(4);
    writeStencil(folder, height, width);
    std::set<std::uint64_t> checksums;
    const auto sample = [&](const std::string& before) {
        fs::remove(folder.path() / "end.npy");
        const double seconds =
            folder.secondsToRun(fmt::format("stencil.json --set rounds={}", rounds), folder.all, {}, before);
        data::Array result = data::load(folder.path() / "end.npy", {.mayMap = true});
        for (std::size_t y = 0; y < height; ++y) {
            if (const std::size_t x = y * 7919 % width;
                result.as<const std::uint32_t>()[(y * width) + x] != cellAfter(rounds, y, x, height, width))
                throw std::runtime_error(fmt::format("wrong result in row {}", y));
        }
        checksums.insert(checksumOf(result));
        return seconds;
    };
    const double free = sample(":");
    const double limited = sample(group ? group->commandToEnter() : ":");
    requireOneResult(checksums);
    context.table().note(fmt::format("two buffers of {} MiB, {} rounds", height * width * 4 >> 20, rounds));
    context.table().add({"a client of 512 MiB, against no limit", "s", limited, free, Target::ratioAtMost(1.3)});
}

/// Each is the sample's photograph, repeated and shifted.
void writePhotographs(const JobFolder& folder, std::size_t count, std::size_t height, std::size_t width) {
    data::Array tile = data::load(JCL_SOURCE_DIR "/samples/blur/picture.png", {.channels = 3});
    const data::Shape& shape = tile.layout().shape;
    data::Array picture({Scalar::UInt8, {height, width, 3}});
    fs::create_directory(folder.path() / "in");
    for (std::size_t n = 0; n < count; ++n) {
        for (std::size_t y = 0; y < height; ++y) {
            const std::span row = tile.bytes().subspan((y + n) % shape[0] * shape[1] * 3, shape[1] * 3);
            for (std::size_t x = 0; x < width * 3; x += row.size())
                std::ranges::copy(row.first(std::min(row.size(), (width * 3) - x)),
                                  &picture.bytes()[(y * width * 3) + x]);
        }
        data::save(folder.path() / fmt::format("in/{:03}.jpg", n), picture.layout(), picture.bytes());
    }
}

void manyFiles(const Context& context) {
    const std::size_t count = context.quick ? 2 : 200;
    const std::size_t singles = context.quick ? 1 : 20;
    const JobFolder folder(2);
    writePhotographs(folder, count, context.quick ? 48 : 480, context.quick ? 64 : 640);
    const std::string job = "'" JCL_SOURCE_DIR "/samples/blur/blur.json'";
    const auto secondsEach = [&](const std::string& workers, const std::vector<int>& cores) {
        return folder.secondsToRun(job + " --each 'source=in/*.jpg' --save 'result=out/{stem}.jpg' --overwrite",
                                   workers, cores) /
               static_cast<double>(count);
    };
    const auto secondsAlone = [&](std::size_t worker) {
        return secondsEach(folder.cluster.workers()[worker].address(), folder.places[worker].cores);
    };
    const auto secondsSingly = [&] {
        double seconds = 0;
        for (std::size_t n = 0; n < singles; ++n) {
            seconds += folder.secondsToRun(fmt::format("{} --load source=in/{:03}.jpg --save result=one.jpg", job, n),
                                           folder.all);
            if (test::readFile(folder.path() / "one.jpg") !=
                test::readFile(folder.path() / fmt::format("out/{:03}.jpg", n)))
                throw std::runtime_error("wrong result: a picture of the batch differs from a single run's");
        }
        return seconds / static_cast<double>(singles);
    };
    std::ignore = folder.secondsToRun(job + " --save result=one.jpg --load source=in/000.jpg", folder.all); // builds
    const std::vector<double> seconds =
        context.rounds(0, 0).medians({{"batch", [&] { return secondsEach(folder.all, {}); }},
                                      {"one run each", secondsSingly},
                                      {"first alone", [&] { return secondsAlone(0); }},
                                      {"second alone", [&] { return secondsAlone(1); }}});
    context.table().note(fmt::format("{} pictures; a worker alone shares its cores with the client", count));
    context.table().add(
        {"a batch, against one run each", "files/s", 1 / seconds[0], 1 / seconds[1], Target::ratioAtLeast(5)});
    context.table().add({"against the sum of each worker alone", "files/s", 1 / seconds[0],
                         (1 / seconds[2]) + (1 / seconds[3]), Target::ratioAtLeast(0.85)});
}

} // namespace

std::vector<Benchmark> runBenchmarks() {
    return {
        {"runs-checkpoints", "a job file's stencil on 4 workers, with --checkpoint", checkpointCost},
        {"runs-large", "a stencil from a file to a file on 4 workers, in a client that cannot hold it", beyondMemory},
        {"runs-batch", "the blur of many photographs on 2 workers, with --each", manyFiles}};
}

} // namespace jcl::benchmarks
