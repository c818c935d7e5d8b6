#include <jcl/plan/geometry/Partition.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <queue>

namespace jcl::plan {

namespace {

/// Consecutive parts of these sizes, one for each weight.
Partition partsOf(std::span<const Weight> weights, const std::vector<std::uint64_t>& sizes) {
    Partition parts;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
        const std::uint64_t begin = parts.empty() ? 0 : parts.back().span.end;
        if (sizes[i] > 0)
            parts.push_back({weights[i].device, {begin, begin + sizes[i]}});
    }
    return parts;
}

} // namespace

Partition partitionBy(std::span<const Weight> weights, std::uint64_t units, bool everyone) {
    const auto isInfinite = [](const Weight& weight) { return std::isinf(weight.weight) && weight.weight > 0; };
    if (std::ranges::any_of(weights, isInfinite)) {
        std::vector<Weight> finite;
        for (const Weight& weight : weights)
            finite.push_back({weight.device, isInfinite(weight) ? 1.0 : 0.0});
        return partitionBy(finite, units, everyone);
    }
    long double total = 0;
    std::uint64_t receivers = 0;
    for (const Weight& weight : weights) {
        total += weight.weight > 0 ? weight.weight : 0;
        receivers += weight.weight > 0 ? 1 : 0;
    }
    const std::uint64_t least = everyone && receivers <= units ? 1 : 0;
    // The units that are shared out at once: few enough that rounding up to `least` cannot give too many.
    const std::uint64_t sure = units - std::min(units, receivers);
    std::vector<std::uint64_t> sizes(weights.size());
    using NextEnd = std::pair<long double, std::size_t>; // when a device would end one more unit
    std::priority_queue<NextEnd, std::vector<NextEnd>, std::greater<>> nextEnds;
    for (std::size_t i = 0; i < weights.size(); ++i) {
        if (weights[i].weight <= 0 || std::isnan(weights[i].weight))
            continue;
        sizes[i] = std::max(least, static_cast<std::uint64_t>(weights[i].weight / total * sure));
        units -= sizes[i];
        nextEnds.emplace(static_cast<long double>(sizes[i] + 1) / weights[i].weight, i);
    }
    for (; units > 0 && !nextEnds.empty(); --units) {
        const std::size_t i = nextEnds.top().second;
        nextEnds.pop();
        nextEnds.emplace(static_cast<long double>(++sizes[i] + 1) / weights[i].weight, i);
    }
    return partsOf(weights, sizes);
}

Partition partitionWithin(std::span<const Weight> weights, std::span<const std::uint64_t> limits, std::uint64_t units) {
    std::vector<std::size_t> tightestFirst(weights.size());
    std::iota(tightestFirst.begin(), tightestFirst.end(), 0);
    std::ranges::stable_sort(tightestFirst, {},
                             [&](std::size_t i) { return static_cast<double>(limits[i]) / weights[i].weight; });
    double total = 0;
    for (const Weight& weight : weights)
        total += weight.weight;
    std::vector<std::uint64_t> sizes(weights.size());
    for (const std::size_t i : tightestFirst) {
        const double fair =
            std::ceil(static_cast<double>(units) * weights[i].weight / std::max(total, weights[i].weight));
        sizes[i] = std::min({limits[i], units, static_cast<std::uint64_t>(fair)});
        units -= sizes[i];
        total -= weights[i].weight;
    }
    return units == 0 ? partsOf(weights, sizes) : Partition();
}

double finishTogether(std::vector<Pace> paces, double units) {
    std::ranges::sort(paces, {}, &Pace::start);
    double finish = std::numeric_limits<double>::infinity();
    double rate = 0;
    for (const Pace& pace : paces) {
        if (pace.start >= finish)
            break;
        rate += 1 / pace.secondsPerUnit;
        units += pace.start / pace.secondsPerUnit;
        finish = units / rate;
    }
    return finish;
}

} // namespace jcl::plan
