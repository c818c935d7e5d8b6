#include <tests/bench/harness/Jobs.h>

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

} // namespace jcl::benchmarks
