#pragma once

#include <jcl/plan/model/Tuning.h>

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <unordered_map>

namespace jcl::icd {

/// Limits the time that the driver spends on making a loop's short launches splittable. It pauses that work once it
/// costs a large part of what a split could save, or the planner has seen its results and kept the loop on one device.
/// The pause lasts until that cost is a small share of the time. Thread-safe.
class SplitThrottle {
public:
    struct Launch {
        std::size_t kernel; ///< A hash of it and its program.
        std::uint64_t items;
        double now;
    };
    struct Examined {
        double seconds;     ///< For which that kept the devices idle.
        double running;     ///< The launch's own seconds, or 0 if they are unknown.
        double mostSaved;   ///< The fraction of those that a split could save.
        bool isOnOneDevice; ///< Its loop.
    };

    /// Whether the launch should stay whole unexamined. One that is new, long or much larger than before never should.
    [[nodiscard]] bool skips(const Launch& launch) const {
        const std::lock_guard lock(_mutex);
        const auto found = _shortKernels.find(launch.kernel);
        return launch.now < _resumesAt && found != _shortKernels.end() && launch.items / 2 < found->second;
    }

    void add(const Launch& launch, const Examined& examined) {
        constexpr std::size_t mostKernels = 4096;
        const std::lock_guard lock(_mutex);
        if (_shortKernels.empty() || _shortKernels.size() == mostKernels) {
            _shortKernels.clear();
            _resumesAt = launch.now;
        }
        _mostSaved += examined.mostSaved * examined.running;
        if (examined.running == 0 || examined.running >= _tuning.shortestDynamic)
            _shortKernels.erase(launch.kernel);
        else if (!_shortKernels.insert_or_assign(launch.kernel, launch.items).second) // a first cost may not recur
            _spent += std::min(examined.seconds, _tuning.briefSeconds);               // nor one that is due to chance

        const bool isHopeless = _spent > std::max(_mostSaved / 2, _tuning.secondsToPrepare);
        if (!isHopeless && launch.now < _resumesAt + (2 * _tuning.reviewSeconds))
            return;
        const double repaidAt = isHopeless || examined.isOnOneDevice ? _resumesAt + (_spent / _tuning.reviewShare) : 0;
        _resumesAt = std::max(launch.now, repaidAt);
        _spent = _mostSaved = 0;
    }

private:
    const plan::Tuning _tuning = {};

    mutable std::mutex _mutex;
    std::unordered_map<std::size_t, std::uint64_t> _shortKernels; // with the items of their last examined launch
    double _resumesAt = 0;
    double _spent = 0; // like `_mostSaved`, in seconds since `_resumesAt` was set
    double _mostSaved = 0;
};

} // namespace jcl::icd
