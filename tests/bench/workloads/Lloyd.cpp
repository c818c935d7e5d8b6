#include <tests/bench/workloads/Lloyd.h>

#include <jcl/cli/bench/Timing.h>

#include <utility>
#include <vector>

namespace jcl::benchmarks {

double Lloyd::iterate(std::size_t iterations) {
    std::vector<std::pair<Blobs::Centres, Blobs::Totals>> passes(iterations);
    const double seconds = cli::secondsOf([&] {
        for (auto& [given, totals] : passes) {
            given = _centres;
            totals = pass(given);
            for (std::size_t i = 0; i < _centres.size(); ++i)
                if (const double count = totals.counts[i / Blobs::dimensions]; count > 0)
                    _centres[i] = static_cast<float>(totals.sums[i] / count);
        }
    });
    for (const auto& [given, totals] : passes)
        _points.expect(given, totals);
    return seconds / static_cast<double>(iterations);
}

} // namespace jcl::benchmarks
