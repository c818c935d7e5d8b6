#include <jcl/plan/Partition.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace jcl::plan {

Partition partitionBy(std::span<const Weight> weights, std::uint64_t units, bool everyone) {
    long double total = 0;
    std::uint64_t waiting = 0;
    for (const Weight& weight : weights) {
        total += weight.weight;
        waiting += weight.weight > 0 ? 1 : 0;
    }
    const bool guaranteed = everyone && waiting <= units;
    Partition parts;
    long double sum = 0;
    std::uint64_t begin = 0;
    for (const Weight& weight : weights) {
        if (weight.weight <= 0)
            continue;
        sum += weight.weight;
        auto end = --waiting == 0 ? units : static_cast<std::uint64_t>(std::round(sum / total * units));
        if (guaranteed)
            end = std::clamp(end, begin + 1, units - waiting);
        if (end > begin)
            parts.push_back({weight.device, {begin, end}});
        begin = end;
    }
    return parts;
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
    Partition parts;
    for (std::size_t i = 0; i < sizes.size() && units == 0; ++i) {
        const std::uint64_t begin = parts.empty() ? 0 : parts.back().span.end;
        if (sizes[i] > 0)
            parts.push_back({weights[i].device, {begin, begin + sizes[i]}});
    }
    return parts;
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
