#include <jcl/plan/policy/ReductionGeometry.h>

#include <jcl/protocol/Bytes.h>

#include <algorithm>
#include <bit>

namespace jcl::plan {

std::uint64_t groupWithin(std::uint64_t most, const DeviceInfo& device, const Signature& signature) {
    return std::bit_floor(
        std::max<std::uint64_t>(std::min({most, signature.maxGroupSize, device.maxGroupExtent[0]}), 1));
}

ReductionGeometry geometryFor(const KernelCall& call, const Member& member, const Signature& signature) {
    using Rows = Reducing::Rows;
    const Reducing& reducing = call.reducing;
    if (!reducing.generated())
        return {.rows = call.reduces() ? 1U : 0U};

    const DeviceInfo& device = member.info;
    const auto rowsIn = [&](std::uint64_t bytes) {
        return std::max<std::uint64_t>(
            std::min({bytes, member.budget() / 4, device.maxAllocationBytes}) / reducing.rowBytes, 1);
    };
    // More groups than can run at once even out the end, as long as their rows are quick to clear and merge.
    const std::uint64_t cheap = rowsIn(16 << 20);
    const std::uint64_t units = std::max<std::uint64_t>(device.computeUnits, 1);
    const std::uint64_t elements = std::max<std::uint64_t>(call.range.items(), 1);
    if (device.type == DeviceType::Cpu) {
        const std::uint64_t rows = std::min({std::clamp(cheap, units, 8 * units), rowsIn(UINT64_MAX), elements});
        return {rows, rows, 1};
    }

    const std::uint64_t affordable = rowsIn(256 << 20);
    const std::uint64_t items =
        groupWithin(std::min(Reducing::mostGroupItems, reducing.rows == Rows::PerItem ? affordable : UINT64_MAX),
                    device, signature);
    std::uint64_t groups = std::min(16 * units, divideUp(elements, items));
    if (reducing.rows == Rows::Shared)
        return {std::min(cheap, groups), groups, items};
    if (reducing.rows == Rows::PerGroup) {
        groups = std::min({groups, std::max(cheap, 4 * units), affordable});
        return {groups, groups, items};
    }
    groups = std::min({groups, std::max(cheap / items, 2 * units), affordable / items});
    return {groups * items, groups, items};
}

LaunchArgument numberArgument(std::uint64_t number) {
    return {.value = protocol::packed(number)};
}

void applyGeometry(Launch& launch, const ReductionGeometry& geometry) {
    const std::uint64_t offset = launch.range.offset[0];
    const std::array added{numberArgument(offset + launch.steps.begin), numberArgument(offset + launch.steps.end),
                           numberArgument(geometry.rows)};
    std::ranges::copy(added, launch.arguments.end() - std::ssize(added));
    const std::uint64_t items =
        std::min(geometry.groups, divideUp(launch.steps.size(), geometry.groupItems)) * geometry.groupItems;
    launch.range = {.size = {items, 1, 1}, .group = {geometry.groupItems, 1, 1}};
    launch.steps = {0, items};
}

} // namespace jcl::plan
