#include <tests/bench/baselines/NativeLloyd.h>

#include <jcl/cli/bench/Timing.h>

#include <fmt/core.h>

#include <algorithm>

namespace jcl::benchmarks {
namespace {

constexpr std::size_t lloydGroup = 256;
constexpr std::array<std::size_t, 4> groupsPerUnit = {4, 8, 16, 32};

} // namespace

NativeLloyd::NativeLloyd(const cl::Device& device, const Blobs& points) : Lloyd(points) {
    const cl::Context context(device);
    _queue = cl::CommandQueue(context);
    const std::string defines = fmt::format("#define K {}\n#define GROUP {}\n", Blobs::clusters, lloydGroup);
    _assign = build(context, defines + sampleSource("lloyd"), "assignPoints");
    _merge = cl::Kernel(_assign.getInfo<CL_KERNEL_PROGRAM>(), "mergePartials");

    const std::size_t units = device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>();
    const std::span<const float> coordinates = points.coordinates();
    _coordinates = cl::Buffer(context, CL_MEM_READ_ONLY, coordinates.size_bytes());
    _given = cl::Buffer(context, CL_MEM_READ_ONLY, sizeof(Blobs::Centres));
    _partials = cl::Buffer(context, CL_MEM_READ_WRITE, units * groupsPerUnit.back() * sizeof(Blobs::Totals));
    _totals = cl::Buffer(context, CL_MEM_WRITE_ONLY, sizeof(Blobs::Totals));
    _queue.enqueueWriteBuffer(_coordinates, CL_TRUE, 0, coordinates.size_bytes(), coordinates.data());
    _assign.setArg(0, _coordinates);
    _assign.setArg(1, static_cast<cl_uint>(points.count()));
    _assign.setArg(2, _given);
    _assign.setArg(3, _partials);
    _merge.setArg(0, _partials);
    _merge.setArg(2, _totals);

    std::vector<cli::Contender> choices;
    choices.reserve(groupsPerUnit.size());
    for (const std::size_t each : groupsPerUnit)
        choices.push_back({"", [&, each] {
                               _groups = units * each;
                               return cli::secondsOf([&] { NativeLloyd::pass(centres()); });
                           }});
    const std::vector<double> seconds = cli::Rounds{.least = 1, .most = 5, .seconds = 0.3}.medians(choices);
    _groups = units * groupsPerUnit.at(std::ranges::min_element(seconds) - seconds.begin());
}

Blobs::Totals NativeLloyd::pass(const Blobs::Centres& centres) {
    Blobs::Totals totals;
    _merge.setArg(1, static_cast<cl_uint>(_groups));
    _queue.enqueueWriteBuffer(_given, CL_FALSE, 0, sizeof centres, centres.data());
    _queue.enqueueNDRangeKernel(_assign, cl::NullRange, {_groups * lloydGroup}, {lloydGroup});
    _queue.enqueueNDRangeKernel(_merge, cl::NullRange, {sizeof totals / sizeof(double) * lloydGroup}, {lloydGroup});
    _queue.enqueueReadBuffer(_totals, CL_TRUE, 0, sizeof totals, &totals);
    return totals;
}

} // namespace jcl::benchmarks
