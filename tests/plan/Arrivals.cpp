#include <tests/plan/Arrivals.h>

#include <tests/plan/Simulator.h>

#include <cmath>

namespace jcl::plan {

std::vector<Arrival> arrivalsFor(double speed, std::size_t count, unsigned seed) {
    std::mt19937 random(seed);
    std::vector<Arrival> arrivals(count);
    double time = 0;
    double work = 0;
    for (Arrival& arrival : arrivals) {
        arrival = {time += std::exponential_distribution()(random),
                   std::pow(10, std::uniform_real_distribution(-3.0, 0.0)(random))};
        work += arrival.seconds;
    }
    for (Arrival& arrival : arrivals)
        arrival.at *= work / (0.9 * speed * time);
    return arrivals;
}

double simulatedTurnaround(Balancing::Kind policy, std::size_t count, unsigned seed) {
    constexpr double jitter = 0.1;
    constexpr double stepSeconds = 0.001 / 4;
    constexpr double step = stepSeconds / (1 + (jitter / 2));
    Simulator grid({{step}, {step / 2}, {step / 4}, {step / 8}}, seed, jitter);
    const BufferId input = grid.addBuffer(4096);
    std::map<TaskId, double> arrivedAt;
    for (const auto& [at, seconds] : arrivalsFor(15, count, seed)) {
        grid.runUntil(at);
        const BufferId output = grid.addBuffer(4096);
        const auto steps = static_cast<std::uint64_t>(std::lround(seconds / stepSeconds));
        arrivedAt[grid.submit({.from = input,
                               .to = output,
                               .steps = {0, steps},
                               .mode = AccessMode::Overwrite,
                               .balancing = {policy},
                               .whole = true})] = at;
        grid.apply(DropBuffer{output});
    }
    double sum = 0;
    for (const auto& [task, at] : arrivedAt) {
        if (const FailurePointer& failure = grid.await(task).failure)
            throw std::runtime_error(failure->message);
        sum += grid.endedAt.at(task) - at;
    }
    return sum / static_cast<double>(count);
}

} // namespace jcl::plan
