#include <jcl/plan/geometry/Work.h>

#include <jcl/plan/geometry/Footprint.h>

#include <bit>
#include <cstring>

namespace jcl::plan {
namespace {

/// The largest divisor of `size` that is a multiple of `step` and at most `most`; 0 if there is none.
std::uint64_t largestDivisor(std::uint64_t size, std::uint64_t most, std::uint64_t step) {
    std::uint64_t divisor = most - (most % step);
    while (divisor > 0 && size % divisor != 0)
        divisor -= step;
    return divisor;
}

/// Chooses among few distinct group sizes, since some drivers recompile a kernel for each. Unless it has to be `exact`,
/// a group need not divide the range: that keeps a range of prime size from running in groups of one.
NdRange::Extent chooseGroup(const NdRange& range, bool exact, std::uint64_t maxItems,
                            const NdRange::Extent& maxExtent) {
    constexpr std::uint64_t warp = 32;
    std::uint64_t budget =
        std::bit_floor(std::clamp<std::uint64_t>(range.items() / 64, 1, std::min<std::uint64_t>(256, maxItems)));
    NdRange::Extent group{1, 1, 1};
    for (std::uint64_t d = 0; d < range.dimensions; ++d) {
        const bool cutEarly = d == range.cut() && d + 1 < range.dimensions; // and would use up the budget
        const std::uint64_t most =
            std::min({budget, maxExtent[d], cutEarly ? std::max<std::uint64_t>(range.size[d] / 32, 1) : range.size[d]});
        const std::uint64_t divisor = largestDivisor(range.size[d], most, 1);
        const std::uint64_t inWarps = largestDivisor(range.size[d], most, warp);
        if (!exact && d == range.cut())
            group[d] = std::bit_floor(most);
        else if (inWarps != 0)
            group[d] = inWarps;
        else
            group[d] = exact || divisor >= std::min(most, warp) ? divisor : std::bit_floor(most);
        budget /= group[d];
    }
    return group;
}

} // namespace

void GroupLimits::include(const DeviceInfo& device) {
    items = std::min(items, device.maxGroupSize);
    for (std::size_t d = 0; d < extent.size(); ++d)
        extent[d] = std::clamp<std::uint64_t>(device.maxGroupExtent[d], 1, extent[d]);
}

Work::Work(std::shared_ptr<const KernelCall> kernelCall, const GroupLimits& limits)
    : call(std::move(kernelCall)), range(call->range) {
    if (range.items() == 0) // its reduction objects still need a device
        range.size = {1, 1, 1};
    if (!range.hasGroup())
        range.group =
            chooseGroup(range, needsExactGroup(*call), std::max<std::uint64_t>(limits.items, 1), limits.extent);
    unitSteps = call->awaitsFootprints || splitObstacle(*call).empty() ? range.group[range.cut()] : range.steps();
    for (const CallArgument& argument : call->arguments) {
        const auto& table = argument.access.pattern.table;
        if (table && table->segmentSteps() % unitSteps == 0)
            unitSteps = table->segmentSteps();
    }
    units = divideUp(range.steps(), unitSteps);
    for (std::size_t i = 0; i < call->arguments.size(); ++i) {
        const std::string& bytes = call->arguments[i].value;
        std::uint64_t value = 0;
        if (isInteger(call->signature->parameters[i].scalar) && !bytes.empty() &&
            static_cast<signed char>(bytes.back()) >= 0)
            std::memcpy(&value, bytes.data(), std::min(bytes.size(), sizeof value));
        magnitude += static_cast<unsigned>(std::bit_width(value));
    }
    key = {call->source->hasOriginal() ? call->source->original : call->source->id, hashOfKernel(call->signature->name),
           static_cast<unsigned>(std::bit_width(range.items())) / 2};
}

} // namespace jcl::plan
