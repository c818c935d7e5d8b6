#include <jcl/plan/Partition.h>

#include <algorithm>
#include <cmath>
#include <limits>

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
