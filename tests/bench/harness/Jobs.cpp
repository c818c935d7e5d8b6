#include <tests/bench/harness/Jobs.h>

#include <fmt/ranges.h>

namespace jcl::benchmarks {
namespace {

/// Turns a launch's parameters into arguments.
struct ToArgument {
    const BufferSource& bufferFor;

    Argument operator()(int value) const { return value; }
    Argument operator()(float value) const { return value; }
    Argument operator()(const Local& local) const { return localBytes(local.bytes); }

    Argument operator()(const Array& array) const {
        Pattern pattern = array.slice == 0 ? whole() : slice(array.slice);
        if (array.halo > 0)
            pattern = pattern.halo(array.halo);
        const AnyBuffer buffer = bufferFor(array);
        if (array.use == Array::Use::In)
            return in(buffer, pattern);
        return array.use == Array::Use::InOut ? inOut(buffer, pattern) : overwrite(buffer, pattern);
    }
};

} // namespace

Job jobFor(const Program& program, const Launch& launch, const Placement& placement, const BufferSource& bufferFor) {
    Job job = Job(program.kernel(launch.kernel)).balance(placement.policy);
    if (launch.range.size() == 1)
        job.range(launch.range[0]).group(launch.group[0]);
    else
        job.range(launch.range[0], launch.range[1]).group(launch.group[0], launch.group[1]);
    if (!placement.devices.empty())
        job.on(placement.devices);
    for (std::size_t i = 0; i < launch.parameters.size(); ++i)
        job.arg(i, std::visit(ToArgument{bufferFor}, launch.parameters[i]));
    return job;
}

Placement firstAndCpu(const Grid& grid) {
    Placement placement{.devices = {grid.devices().front()}};
    for (const Device& other : grid.devices())
        if (other.type() == DeviceType::Cpu && other != placement.devices.front() && placement.devices.size() < 2)
            placement.devices.push_back(other);
    return placement;
}

void trace(const Report& report) {
    std::string line = fmt::format("    |   job {:.1f} ms", report.seconds() * 1e3);
    for (std::size_t i = 0; i < report.devices().size(); ++i) {
        const DeviceReport& part = report.devices()[i];
        if (part.items() > 0)
            line +=
                fmt::format("; #{}: {} items, {} chunks, busy {:.1f} ms, in {:.1f} MB, out {:.1f} MB", i, part.items(),
                            part.chunks(), part.busySeconds() * 1e3, part.bytesIn() * 1e-6, part.bytesOut() * 1e-6);
    }
    fmt::print("{}\n", line);
}

std::string sharesOf(const Report& report) {
    std::vector<std::uint64_t> items;
    for (const DeviceReport& part : report.devices())
        items.push_back(part.items());
    return fmt::format("the devices' last shares were {} items", fmt::join(items, " and "));
}

} // namespace jcl::benchmarks
