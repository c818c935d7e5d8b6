#include <jcl/plan/model/Backlog.h>

#include <algorithm>

namespace jcl::plan {

void Backlog::add(InstructionId id, double seconds, double now) {
    if (_launches.empty()) {
        _start = 0;
        _since = now;
    }
    auto place = _launches.end();
    for (; place != _launches.begin() && place[-1].id > id; --place)
        place[-1].end += seconds;
    _launches.insert(place, {id, seconds, (place == _launches.begin() ? _start : place[-1].end) + seconds});
    _unknown += seconds == 0 ? 1 : 0;
}

bool Backlog::remove(InstructionId id, double now) {
    const auto found = std::ranges::lower_bound(_launches, id, {}, &Entry::id);
    if (found == _launches.end() || found->id != id)
        return false;
    std::for_each(_launches.begin(), found, [&](Entry& earlier) { earlier.end += found->seconds; });
    _start += found->seconds;
    _unknown -= found->seconds == 0 ? 1 : 0;
    _since = now;
    _launches.erase(found);
    return true;
}

double Backlog::wait(double now, double stretch, InstructionId last) const {
    constexpr double leastUnknown = 0.001; // seconds assumed for a launch with no prediction
    const auto end = std::ranges::upper_bound(_launches, last, {}, &Entry::id);
    if (end == _launches.begin())
        return 0;
    // The longer a launch is overdue, or an unknown one has run, the longer it is likely to go on.
    const Entry& first = _launches.front();
    const double left = (first.seconds * stretch) - (now - _since);
    const double rest = stretch * std::max(end[-1].end - first.end, 0.0);
    return rest + (first.seconds == 0 ? std::max(-left, leastUnknown) : std::max(left, -left / 2));
}

} // namespace jcl::plan
