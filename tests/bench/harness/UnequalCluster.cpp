#include <tests/bench/harness/UnequalCluster.h>

#include <jcl/system/Cores.h>
#include <tests/bench/harness/Workers.h>

#include <pthread.h>
#include <sched.h>

#include <system_error>

namespace jcl::benchmarks {

UnequalCluster::UnequalCluster() {
    const std::vector<int> allowed = system::allowedCores();
    const std::span<const int> cores(allowed);
    if (cores.size() >= 15) {
        _description = "workers pinned to 1, 2, 4 and 8 cores";
        for (const std::size_t count : {1, 2, 4, 8})
            _cluster.add(pinnedWorker(cores.subspan(count - 1, count)));
        return;
    }

    _description = "two one-core workers, one beside a busy loop";
    _cluster.add(pinnedWorker(cores.first(1)));
    _cluster.add(pinnedWorker(cores.last(1)));
    _busyLoop = std::jthread([shared = cores.back()](const std::stop_token& stop) {
        system::confineTo({shared});
        while (!stop.stop_requested()) {
        }
    });
}

} // namespace jcl::benchmarks
