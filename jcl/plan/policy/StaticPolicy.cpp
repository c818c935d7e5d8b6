#include <jcl/plan/policy/StaticPolicy.h>

namespace jcl::plan {
namespace {

bool followsSpeeds(const JobView& job) {
    return job.work().call->balancing.dependsOnTiming() && job.suitable().size() > 1;
}

} // namespace

std::vector<Probe> probesForShares(const GridView& grid, const JobView& job) {
    const Prober prober(grid, job.work());
    std::vector<Probe> probes;
    for (const Candidate& candidate : job.suitable()) {
        if (followsSpeeds(job) &&
            (!grid.costs.speed(job.work().key, candidate.device).known() || !prober.stale(candidate.device)))
            prober.addIfDue(candidate, probes);
    }
    return probes;
}

std::optional<std::vector<Weight>> weightsFor(const GridView& grid, const JobView& job) {
    const KernelCall& call = *job.work().call;
    const auto speedOf = [&](const Candidate& one) { return grid.costs.speed(job.work().key, one.device); };
    if (followsSpeeds(job) &&
        std::ranges::any_of(job.suitable(), [](const Candidate& one) { return one.member->orphanedChunks > 0; }))
        return std::nullopt;
    // A kernel that prints cannot be probed, so its speeds may stay unknown.
    const bool measured = followsSpeeds(job) && std::ranges::all_of(job.suitable(), &Speed::known, speedOf);
    std::vector<Weight> weights;
    for (const Candidate& candidate : job.suitable()) {
        const std::size_t place = std::ranges::find(call.devices, candidate.device) - call.devices.begin();
        const double given = place < call.balancing.speeds.size() ? call.balancing.speeds[place] : 1;
        weights.push_back({candidate.device, measured ? 1 / speedOf(candidate).secondsPerItem() : given});
    }
    return weights;
}

Partition steadied(const GridView& grid, PolicyState& state, const JobView& job, LayoutMapping& mapping,
                   Partition measured) {
    const Work& work = job.work();
    const auto known = [&](const Part& part) { return grid.costs.speed(work.key, part.device).known(); };
    if (!mapping.exact() || !std::ranges::all_of(measured, known) ||
        !std::ranges::equal(measured, mapping.partition(work), {}, &Part::device, &Part::device) ||
        !mapping.layout()->measured())
        return measured;
    return mapping.keepOrMove(grid, state, job, [&](const Balancer& balancer) {
        std::vector<Weight> speeds;
        for (const Part& part : measured)
            speeds.push_back({part.device, 1 / balancer.secondsPerUnit(part.device)});
        return partitionBy(speeds, work.units, true);
    });
}

ChunkScheduler::Sizes fixedChunkSizes(const JobView& job) {
    constexpr std::uint64_t chunksPerDevice = 16;
    const Work& work = job.work();
    const Balancing& balancing = work.call->balancing;
    const std::uint64_t size = std::min(
        work.units, balancing.chunkSteps != 0
                        ? divideUp(balancing.chunkSteps, work.unitSteps)
                        : divideUp(divideUp(work.units, chunksPerDevice * job.suitable().size()), balancing.gpuChunks));
    return {size * std::min(balancing.gpuChunks, divideUp(work.units, size)), size};
}

} // namespace jcl::plan
