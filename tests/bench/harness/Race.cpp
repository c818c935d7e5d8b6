#include <tests/bench/harness/Race.h>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace jcl::benchmarks {
namespace {

void expectSameStates(const std::vector<Racer>& racers) {
    const std::vector<float> first = racers.front().simulation.state();
    if (!std::ranges::all_of(first, [](float value) { return std::isfinite(value); }))
        throw std::runtime_error(fmt::format("wrong result: that of {} is not finite", racers.front().name));
    for (std::size_t i = 1; i < racers.size(); ++i) {
        const std::vector<float> other = racers[i].simulation.state();
        if (other != first)
            throw std::runtime_error(fmt::format("wrong result: those of {} and {} differ at element {}",
                                                 racers.front().name, racers[i].name,
                                                 std::ranges::mismatch(first, other).in1 - first.begin()));
    }
}

} // namespace

std::vector<double> race(const Context& context, const std::vector<Racer>& racers, double sampleSeconds,
                         double totalSeconds) {
    const auto advanceAll = [&](std::size_t steps) {
        double slowest = 0;
        for (const Racer& racer : racers)
            slowest = std::max(slowest, racer.simulation.advance(steps));
        return slowest;
    };
    advanceAll(2); // Builds, and moves the data.
    const std::size_t steps = context.size({.least = 4, .most = 1 << 16, .seconds = sampleSeconds}, advanceAll);
    context.table().note(fmt::format("{} steps a sample", steps));

    std::vector<cli::Contender> contenders;
    contenders.reserve(racers.size());
    for (const Racer& racer : racers)
        contenders.push_back(
            {racer.name, [&] { return racer.simulation.advance(steps) / static_cast<double>(steps); }});
    std::vector<double> seconds = context.rounds(totalSeconds).medians(contenders);
    expectSameStates(racers);
    return seconds;
}

} // namespace jcl::benchmarks
