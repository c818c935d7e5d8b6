#pragma once

#include <jcl/plan/geometry/Names.h>

#include <algorithm>
#include <span>
#include <vector>

namespace jcl::plan {

/// Contiguous parts of [0, units), in the order of the devices. None is empty.
using Partition = std::vector<Part>;

/// The partition must not be empty.
inline const Part& largestOf(const Partition& parts) {
    return *std::ranges::max_element(parts, {}, [](const Part& part) { return part.span.size(); });
}

struct Weight {
    DeviceId device;
    double weight;
};

inline std::vector<Weight> weightsOf(const Partition& parts) {
    std::vector<Weight> weights;
    for (const auto& [device, span] : parts)
        weights.push_back({device, static_cast<double>(span.size())});
    return weights;
}

/// Parts in proportion to the weights, rounded so that the last device finishes as early as possible. With `everyone`,
/// each weight above 0 gets at least one unit, if there are enough units. Infinite weights share all equally.
Partition partitionBy(std::span<const Weight> weights, std::uint64_t units, bool everyone);

/// Parts in proportion to the weights, but none above its limit. Empty if the limits are too low.
Partition partitionWithin(std::span<const Weight> weights, std::span<const std::uint64_t> limits, std::uint64_t units);

/// When a device could start, and how long it takes for a unit.
struct Pace {
    DeviceId device;
    double start;
    double secondsPerUnit;

    [[nodiscard]] double unitsBy(double time) const { return std::max(0.0, (time - start) / secondsPerUnit); }
};

/// The time at which the devices would together finish `units`, if units could be divided.
double finishTogether(std::vector<Pace> paces, double units);

} // namespace jcl::plan
