#include <jcl/plan/policy/RunTimes.h>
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
        if (!followsSpeeds(job) ||
            (grid.costs.speed(job.work().key, candidate.device).known() && prober.stale(candidate.device)))
            continue;
        if (const auto probe = prober.dueOn(candidate))
            probes.push_back(*probe);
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

Partition steadied(const GridView& grid, const JobView& job, const LayoutMapping& mapping, Partition measured) {
    const Work& work = job.work();
    const auto known = [&](const Part& part) { return grid.costs.speed(work.key, part.device).known(); };
    Partition last = mapping.partition(work);
    if (!mapping.exact() || !mapping.layout()->measured || !std::ranges::all_of(measured, known) ||
        !std::ranges::equal(measured, last, {}, &Part::device, &Part::device))
        return measured;
    const RunTimes times(grid, work);
    std::vector<Weight> speeds;
    double error = 0;
    for (const Part& part : measured) {
        speeds.push_back({part.device, 1 / times.on(part.device)});
        error = std::max(error, times.error(part.device));
    }
    const auto secondsOf = [&](const Partition& partition) {
        double slowest = 0;
        for (const auto& [device, span] : partition)
            slowest = std::max(slowest, times.on(device) * static_cast<double>(span.size()));
        return slowest;
    };
    Partition best = partitionBy(speeds, work.units, true);
    return secondsOf(best) * (1 + grid.options.tuning.margin + (2 * error)) < secondsOf(last) ? best : last;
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
