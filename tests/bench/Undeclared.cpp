// Kernels with nothing declared: the bytes that they move, and what planning and merging them cost.

#include <jcl/jcl.h>
#include <jcl/launch/LocalCluster.h>
#include <jcl/plan/Planner.h>
#include <tests/bench/baselines/NativeDevice.h>
#include <tests/bench/baselines/OpenCl.h>
#include <tests/bench/harness/Benchmark.h>
#include <tests/bench/harness/Workers.h>

#include <fmt/core.h>

#include <numeric>

namespace jcl::benchmarks {
namespace {

constexpr std::size_t sharingWorkers = 4;

Job undeclaredJob(const char* kernel) {
    static const Program program = Program::fromSource(sampleSource("undeclared"));
    return Job(program.kernel(kernel)).balance(even());
}

std::vector<float> unevenFloats(std::size_t count) {
    std::vector<float> values(count);
    for (std::size_t i = 0; i < count; ++i)
        values[i] = static_cast<float>(i * 7919 % 1009);
    return values;
}

/// A job from one buffer to another.
struct Mapping {
    std::string name;
    std::size_t inputs;
    std::size_t outputs;
    std::size_t neededFloats; ///< For a step of a loop, or else for the whole run.
    bool iterates;
    std::function<Job(const Buffer<float>&, const Buffer<float>&)> job;
};

/// Returns the result, and the bytes that arrived anywhere in the last of three steps, or else in all.
std::pair<std::vector<float>, double> trafficOf(const Mapping& mapping, const Grid& grid) {
    const auto arrived = [&] {
        std::uint64_t bytes = 0;
        const Report report = grid.report();
        for (const DeviceReport& device : report.devices())
            bytes += device.bytesIn() + device.bytesToClient();
        return static_cast<double>(bytes);
    };
    Buffer<float> from(unevenFloats(mapping.inputs));
    Buffer<float> to(mapping.outputs);
    double before = 0;
    for (int step = 0; step < (mapping.iterates ? 3 : 1); ++step) {
        before = arrived();
        grid.submit(mapping.job(from, to)).get();
        std::swap(from, to);
    }
    const double afterSteps = arrived();
    std::vector<float> result = from.read();
    return {std::move(result), (mapping.iterates ? afterSteps : arrived()) - before};
}

Mapping pageRank(int nodes, int band) {
    constexpr int degree = 8;
    std::vector<int> rows{0};
    std::vector<int> columns;
    for (int node = 0; node < nodes; ++node) {
        for (int edge = 0; edge < degree; ++edge)
            columns.push_back(std::clamp(node - band + (2 * band * edge / (degree - 1)), 0, nodes - 1));
        rows.push_back(static_cast<int>(columns.size()));
    }
    const auto size = static_cast<std::size_t>(nodes);
    return {"a step of PageRank on a banded graph",
            size,
            size,
            2 * (sharingWorkers - 1) * band,
            true,
            [=, graph = std::make_shared<std::vector<Buffer<int>>>()](const auto& from, const auto& to) {
                if (graph->empty())
                    *graph = {Buffer<int>(rows), Buffer<int>(columns)};
                return undeclaredJob("rank").range(size).args(from, to, graph->front(), graph->back());
            }};
}

std::vector<Mapping> mappingsFor(const Context& context) {
    const std::size_t cube = context.quick ? 16 : 64;
    const std::size_t side = context.quick ? 256 : 2048;
    const std::size_t width = context.quick ? 16 : 64;
    constexpr std::size_t slices = 64;
    const std::size_t angles = context.quick ? 20 : 1200;
    const std::size_t cells = 19 * cube * cube * cube;
    return {{"a periodic D3Q19 step", cells, cells, sharingWorkers * 2 * 5 * cube * cube, true,
             [=](const auto& from, const auto& to) {
                 return undeclaredJob("lattice").range(cube, cube, cube).args(from, to, static_cast<int>(cube));
             }},
            pageRank(context.quick ? 1 << 15 : 1 << 20, 1000),
            {"a transpose", side * side, side * side, 2 * side * side, false,
             [=](const auto& from, const auto& to) {
                 return undeclaredJob("transpose").range(side, side).args(from, to, static_cast<int>(side));
             }},
            {"a back-projection", angles * slices * width, slices * width * width, (angles + width) * slices * width,
             false, [=](const auto& from, const auto& to) {
                 return undeclaredJob("backProject")
                     .range(width, width, slices)
                     .args(from, to, static_cast<int>(width), static_cast<int>(slices), static_cast<int>(angles));
             }}};
}

void undeclaredTraffic(const Context& context) {
    launch::LocalCluster cluster;
    while (cluster.workers().size() < sharingWorkers)
        cluster.add(workerFor(DeviceType::Cpu));
    const Options options =
        cluster.options().set("recovery", "off").set("shared-memory", "off"); // or nothing would move
    const Grid all = Grid::open(options);
    const Grid one = Grid::connect({cluster.workers().front().address()}, options);
    const std::vector<Mapping> split = mappingsFor(context);
    const std::vector<Mapping> whole = mappingsFor(context); // a buffer belongs to one grid
    for (std::size_t i = 0; i < split.size(); ++i) {
        const auto [result, bytes] = trafficOf(split[i], all);
        if (result != trafficOf(whole[i], one).first)
            throw std::runtime_error("wrong result of " + split[i].name);
        context.table().add({split[i].name + ": moved, against needed", "kB", bytes / 1e3,
                             static_cast<double>(split[i].neededFloats * sizeof(float)) / 1e3,
                             Target::ratioAtMost(1.25)});
    }
}

/// The planner alone, on devices whose instructions end at once.
class PlanesPlanning {
public:
    explicit PlanesPlanning(std::uint64_t planes) {
        constexpr std::uint64_t steps = 1024;
        constexpr std::uint64_t planeBytes = 4 * steps;
        protocol::DeviceInfo info;
        info.memoryBytes = info.maxAllocationBytes = 1 << 30;
        info.maxGroupSize = 256;
        info.maxGroupExtent = {256, 256, 256};

        _signature->maxGroupSize = 256;
        _signature->parameters.resize(2);
        protocol::KernelCall call{
            std::make_shared<protocol::ProgramSource>(), _signature, {.size = {steps, 1, 1}}, {}, {},
            {.kind = protocol::Balancing::Kind::Even}};
        protocol::Contact contact;
        contact.ports = {1};
        while (call.devices.size() < sharingWorkers) {
            call.devices.push_back({call.devices.size()});
            apply(protocol::MemberJoined{info, 1e-4, contact});
        }
        const protocol::AccessPattern own{
            .kind = protocol::AccessPattern::Kind::Slice, .stride = 4, .planes = planes, .planeStride = planeBytes};
        protocol::AccessPattern around = own;
        around.haloBefore = around.haloAfter = 4;
        around.wrap = true;
        for (const std::uint64_t from : {1, 2}) {
            apply(protocol::AddBuffer{{from}, nullptr, planes * planeBytes, std::string(1, '\0')});
            call.arguments = {{.access = {{from}, planes * planeBytes, protocol::AccessMode::In, around}},
                              {.access = {{3 - from}, planes * planeBytes, protocol::AccessMode::Overwrite, own}}};
            _calls.push_back(std::make_shared<protocol::KernelCall>(call));
        }
    }

    double secondsForAStep() {
        constexpr int steps = 200;
        return cli::secondsOf([&] {
                   for (int step = 0; step < steps; ++step)
                       apply(protocol::RunJob{{++_tasks}, _calls[step % 2]});
               }) /
               steps;
    }

private:
    void apply(protocol::LogEntry::Event event) {
        for (_planner.apply({0, std::move(event)}); !_planner.output().instructions.empty();) {
            protocol::InstructionsEnded ended;
            for (const protocol::Instruction& instruction : std::exchange(_planner.output().instructions, {})) {
                ended.completions.push_back({instruction.id});
                if (std::holds_alternative<protocol::Build>(instruction.operation))
                    ended.completions.back().signatures = {*_signature};
            }
            _planner.apply({0, std::move(ended)});
        }
        for (const protocol::Outcome& outcome : std::exchange(_planner.output().outcomes, {})) {
            if (outcome.failure)
                throw std::runtime_error(outcome.failure->message);
        }
    }

    plan::Planner _planner;
    const std::shared_ptr<protocol::Signature> _signature = std::make_shared<protocol::Signature>();
    std::vector<std::shared_ptr<const protocol::KernelCall>> _calls;
    std::uint64_t _tasks = 0;
};

void undeclaredPlanes(const Context& context) {
    PlanesPlanning few(20);
    PlanesPlanning many(2000);
    const std::vector<double> seconds = context.rounds(2).medians(
        {{"2,000", [&] { return many.secondsForAStep(); }}, {"20", [&] { return few.secondsForAStep(); }}});
    context.table().add({"planning a step of 2,000 planes, against 20", "µs", 1e6 * seconds[0], 1e6 * seconds[1],
                         Target::ratioAtMost(2)});
}

double secondsToCopy(const Context& context, const std::string& device, std::size_t bytes) {
    const cl::Context native(deviceNamed(device));
    const cl::CommandQueue queue(native);
    const cl::Buffer from(native, CL_MEM_READ_WRITE, bytes);
    const cl::Buffer to(native, CL_MEM_READ_WRITE, bytes);
    queue.enqueueFillBuffer(from, 1, 0, bytes);
    const auto copy = [&] {
        queue.enqueueCopyBuffer(from, to, 0, 0, bytes);
        queue.finish();
    };
    return context.rounds(1).medians({{"copy", [&] { return cli::secondsOf(copy); }}}).front();
}

/// Two workers share one device, and so take turns: each pays half of the difference to a kernel that is proved.
void mergeCost(const Context& context, bool gpu, std::size_t items) {
    constexpr std::size_t group = 256;
    launch::LocalCluster cluster;
    while (cluster.workers().size() < 2)
        cluster.add(workerFor(gpu ? DeviceType::Gpu : DeviceType::Cpu));
    const Grid grid = Grid::open(cluster.options().set("recovery", "off"));
    std::vector<int> order(items / group);
    std::iota(order.begin(), order.end(), 0);
    const Buffer<int> places(order);
    Buffer<int> data(items);
    const auto timeOf = [&](const char* kernel) {
        data.fill(1); // which each device makes for itself, so that the link stays out of the figure
        return cli::secondsOf(
            [&] { grid.submit(undeclaredJob(kernel).range(items).group(group).args(places, data)).get(); });
    };
    const std::vector<double> seconds = context.rounds(3, 2).medians(
        {{"proved", [&] { return timeOf("inPlace"); }}, {"merged", [&] { return timeOf("scatter"); }}});
    timeOf("scatter");
    if (std::ranges::count(data.read(), 2) != static_cast<std::ptrdiff_t>(items))
        throw std::runtime_error("wrong result of a merge");
    context.table().note(fmt::format("{} MiB on {}", items * sizeof(int) >> 20, grid.devices().front().name()));
    context.table().add({"a merge, for each device, against a copy", "ms", 1e3 * (seconds[1] - seconds[0]) / 2,
                         1e3 * secondsToCopy(context, grid.devices().front().name(), items * sizeof(int)),
                         Target::ratioAtMost(4).onlyIf(gpu)});
}

void undeclaredMerge(const Context& context) {
    const bool gpu = NativeDevice::hasGpu();
    mergeCost(context, gpu, context.quick ? 1 << 18 : gpu ? 1 << 27 : 1 << 24);
    if (gpu && !context.quick)
        mergeCost(context, gpu, 1 << 29);
}

} // namespace

std::vector<Benchmark> undeclaredBenchmarks() {
    return {
        {"undeclared-traffic", "the bytes that four kernels with bare buffers move on 4 workers", undeclaredTraffic},
        {"undeclared-planes", "the time to plan a step with many planes", undeclaredPlanes},
        {"undeclared-merge", "what merging costs a device, on a GPU or else the CPU", undeclaredMerge}};
}

} // namespace jcl::benchmarks
