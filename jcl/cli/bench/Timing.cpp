#include <jcl/cli/bench/Timing.h>

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>

namespace jcl::cli {

double secondsOf(const std::function<void()>& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double median(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return (values.at((values.size() - 1) / 2) + values.at(values.size() / 2)) / 2;
}

std::vector<double> Rounds::medians(const std::vector<Contender>& contenders) const {
    std::vector<std::vector<double>> samples(contenders.size());
    double spent = 0;
    double last = 0;
    for (int round = -warmUp; round < least || (round < most && spent + last <= seconds); ++round) {
        last = secondsOf([&] {
            for (std::size_t i = 0; i < contenders.size(); ++i) {
                const double sample = contenders[i].sample();
                if (round >= 0)
                    samples[i].push_back(sample);
                if (verbose)
                    fmt::print("    | {}: {:.5g} ms{}\n", contenders[i].name, sample * 1e3,
                               round < 0 ? " (warm-up)" : "");
            }
        });
        spent += last;
    }
    std::vector<double> result(samples.size());
    std::transform(samples.begin(), samples.end(), result.begin(), median);
    return result;
}

std::size_t Calibration::size(const std::function<double(std::size_t)>& trial) const {
    const auto scaled = [&](std::size_t from, double timeRatio) {
        const double wanted = static_cast<double>(from) * std::pow(timeRatio, 1 / exponent);
        return static_cast<std::size_t>(std::clamp(wanted, static_cast<double>(least), static_cast<double>(most)));
    };
    const double enough = seconds / 6;
    for (std::size_t tried = least; tried < most;) {
        double taken = trial(tried);
        if (taken >= enough)
            taken = std::min(taken, trial(tried)); // The first may have included a driver's late compilation.
        if (taken >= enough)
            return scaled(tried, seconds / taken);
        tried = std::max(tried + 1, scaled(tried, std::min(8.0, 1.5 * enough / taken)));
    }
    return most;
}

} // namespace jcl::cli
