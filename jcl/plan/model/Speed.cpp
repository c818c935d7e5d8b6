#include <jcl/plan/model/Speed.h>

#include <utility>

namespace jcl::plan {

bool Speed::isOutlier(std::uint64_t moreItems, double moreSeconds) const {
    constexpr double mostExplained = 0.1;
    const double predicted = secondsPerItem() * static_cast<double>(moreItems);
    return known() && moreSeconds > 2 * predicted && moreSeconds < predicted + mostExplained;
}

void Speed::add(std::uint64_t moreItems, double moreSeconds, double now) {
    constexpr double kept = 0.6;
    constexpr double clockStep = 1e-7;
    constexpr double steadilyKept = 0.97;
    constexpr double staleSeconds = 1;
    constexpr int enoughSurprises = 3;
    lastItems = moreItems;
    lastSeconds = std::max(moreSeconds, clockStep);
    if (runs == 0 && 2 * lastSeconds < secondsPerItem() * static_cast<double>(lastItems)) // the history is wrong
        items = seconds = 0;
    const double ratio = known() ? lastSeconds / (meanSecondsPerItem() * static_cast<double>(lastItems)) : 1;
    const int side = ratio > 1 ? 1 : -1;
    const bool surprising = std::max(ratio, 1 / ratio) > 1.05 + std::min(3 * noise, 0.45);
    surprises = !surprising ? 0 : side + (surprises * side > 0 ? surprises : 0);
    const bool changed = std::abs(surprises) >= enoughSurprises ||
                         (surprising && (runs < 3 || now - measuredAt > staleSeconds + (2 * lastSeconds)));
    if (known())
        noise +=
            (std::min(std::abs((lastSeconds / (secondsPerItem() * static_cast<double>(lastItems))) - 1), 1.0) - noise) /
            8;
    ++runs;
    items = (items * kept) + static_cast<double>(lastItems);
    seconds = (seconds * kept) + lastSeconds;
    measuredAt = now;
    const double steady = changed ? 0 : steadilyKept;
    steadyItems = (steadyItems * steady) + static_cast<double>(lastItems);
    steadySeconds = (steadySeconds * steady) + lastSeconds;
    steadyRuns = (steadyRuns * steady) + 1;
    surprises = changed ? 0 : surprises;
}

void Interference::add(bool isShare, std::uint64_t items, double seconds, double now) {
    constexpr std::uint64_t leastAlone = 2;  // a first run also loads code and touches pages
    constexpr std::uint64_t leastShares = 4; // and the first shares wait for each other's
    constexpr std::uint64_t mostRuns = 16;   // later ones are too far from the others in time
    constexpr double mostNoise = 0.3;
    Speed& speed = isShare ? _inShare : _alone;
    if (std::exchange(_isShare, isShare) != isShare)
        speed = {};
    speed.add(items, seconds, now);
    if (speed.runs > mostRuns || _alone.runs < leastAlone || _inShare.runs < leastShares)
        return;
    const double ratio = _inShare.meanSecondsPerItem() / secondsAlone();
    const double noise = std::min(2 * std::hypot(_alone.error(), _inShare.error()), mostNoise);
    _ratio = std::max(ratio, 1 / ratio) > 1 + noise ? ratio : 1;
    _comparedAt = now;
}

/// A program's first launches share the cores with its builds, and disturbances only ever slow a run.
double Interference::secondsAlone() const {
    return std::min(_alone.meanSecondsPerItem(), _alone.secondsPerItem());
}

/// An old ratio must not keep a loop on one device for ever. On several, it holds until the next comparison. Shares
/// that have become slower mean heavier work only if the comparison is old: it may as well be more interference.
std::optional<Interference::SecondsPerItem> Interference::speeds(const Tuning& tuning, double now) const {
    const bool isOld = now > tuning.settlingSeconds + (tuning.lifetime * _comparedAt);
    if (_ratio == 1 || (!_isShare && isOld))
        return std::nullopt;
    if (!_isShare)
        return SecondsPerItem{secondsAlone(), secondsAlone() * _ratio};
    const double inShare = _inShare.meanSecondsPerItem();
    return SecondsPerItem{isOld ? inShare / _ratio : std::min(inShare / _ratio, secondsAlone()), inShare};
}

} // namespace jcl::plan
