#include <jcl/plan/policy/PlanCache.h>

#include <boost/container_hash/hash.hpp>

namespace jcl::plan {
namespace {

std::size_t hashOfCall(const KernelCall& call) {
    std::size_t hash = hashOfKernel(call.signature->name);
    boost::hash_combine(hash, call.source->id.value);
    boost::hash_combine(hash, call.range.items());
    for (const CallArgument& argument : call.arguments)
        boost::hash_combine(hash, argument.access.buffer.value);
    return hash;
}

/// Whether all but the launch itself follows from the call's buffers, and no policy wants a say in each job.
bool isPlain(const KernelCall& call) {
    return !call.reduces() && !call.indirection && call.only.empty() &&
           call.balancing.kind == Balancing::Kind::Adaptive;
}

bool repeats(const KernelCall& call, const KernelCall& earlier) {
    const auto alike = [](const CallArgument& one, const CallArgument& other) {
        return one.access == other.access && one.localBytes == other.localBytes;
    };
    return isPlain(call) && call.source->id == earlier.source->id && call.signature->name == earlier.signature->name &&
           call.range == earlier.range && call.devices == earlier.devices && call.anyDevice == earlier.anyDevice &&
           std::ranges::equal(call.arguments, earlier.arguments, alike);
}

} // namespace

void PlanCache::add(const GridView& grid, const Work& work, const Candidate& candidate, Placement::Reason reason) {
    constexpr double shortSeconds = 500e-6; // planning a longer job anew costs under 1%
    constexpr std::size_t mostPlans = 256;
    const Speed speed = grid.costs.speed(work.key, candidate.device);
    if (!isPlain(*work.call) || !speed.known() || reason == Placement::Reason::Exploring ||
        speed.secondsPerItem() * static_cast<double>(work.range.items()) > shortSeconds)
        return;
    if (_plans.size() >= mostPlans)
        _plans.clear();
    _plans[hashOfCall(*work.call)] = protocol::makePooled<Plan>(Plan{work, candidate, reason, grid.clock.now});
}

std::shared_ptr<const PlanCache::Plan> PlanCache::find(const KernelCall& call) const {
    const auto found = _plans.find(hashOfCall(call));
    return found != _plans.end() && repeats(call, *found->second->work.call) ? found->second : nullptr;
}

bool PlanCache::holds(const GridView& grid, const Plan& plan, const Claims& claims) {
    constexpr double lifeSeconds = 0.01; // after which speeds, loads and members are looked at again
    const DeviceId device = plan.candidate.device;
    const KernelCall& call = *plan.work.call;
    const auto hasMoved = [&](const Claim& claim) {
        const bool inPlace = grid.windows.worksInPlace(device, claim.buffer, *call.source);
        return !claim.overwrites && claim.bytes.size() > maxInlineBytes &&
               grid.windows.missingBytes(claim.buffer, inPlace ? Location::client() : device, claim.bytes) >
                   maxInlineBytes;
    };
    const Member& member = grid.members[device];
    return grid.clock.now < plan.madeAt + lifeSeconds && member.isPresent() && member.withheld == 0 &&
           std::ranges::none_of(claims, hasMoved);
}

} // namespace jcl::plan
