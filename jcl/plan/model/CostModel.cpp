#include <jcl/plan/model/CostModel.h>

#include <cmath>

namespace jcl::plan {

void Speed::add(std::uint64_t moreItems, double moreSeconds, double now) {
    constexpr double kept = 0.6;
    constexpr double clockStep = 1e-7;
    lastItems = moreItems;
    lastSeconds = std::max(moreSeconds, clockStep);
    if (known())
        noise +=
            (std::min(std::abs((lastSeconds / (secondsPerItem() * static_cast<double>(lastItems))) - 1), 1.0) - noise) /
            8;
    ++runs;
    items = (items * kept) + static_cast<double>(lastItems);
    seconds = (seconds * kept) + lastSeconds;
    measuredAt = now;
    allItems += static_cast<double>(lastItems);
    allSeconds += lastSeconds;
}

void CostModel::addDevice(const DeviceInfo& info, double roundTripSeconds) {
    // A guess that weighs as much as one frame, so that the first real transfers outweigh it.
    constexpr double guessedBytes = 1 << 20;
    _links.push_back(
        {roundTripSeconds, guessedBytes, guessedBytes / (info.isLocal() || info.sharesMemory ? 10e9 : 1e9)});
    history.addDevice(info);
}

Speed CostModel::speed(const SpeedKey& key, DeviceId device) const {
    const auto found = _speeds.find({key, device});
    return found == _speeds.end() ? Speed() : found->second;
}

void CostModel::ran(const SpeedKey& key, DeviceId device, std::uint64_t items, double seconds, double now) {
    if (_speeds.size() >= limit)
        std::erase_if(_speeds, [&](const auto& entry) { return entry.first.first.program != key.program; });
    _speeds[{key, device}].add(items, seconds, now);
}

void CostModel::expect(const Work& work, const std::vector<DeviceId>& devices, double now) {
    if (_magnitudes.size() >= limit)
        _magnitudes.clear();
    const auto [largest, fresh] = _magnitudes.try_emplace(work.key, work.magnitude);
    const bool outgrown = work.magnitude >= largest->second + 4;
    largest->second = std::max(largest->second, work.magnitude);
    if (outgrown)
        _speeds.erase(_speeds.lower_bound({work.key, {}}), _speeds.upper_bound({work.key, {UINT64_MAX}}));
    if ((!fresh && !outgrown) || work.units == 1)
        return;
    constexpr double trust = 0.125; // so that the first real run outweighs it
    const Point point = pointOf(work);
    for (const DeviceId device : devices) {
        const History::Track* track = history.find(work, device);
        if (track == nullptr || !track->runs.familiar(point))
            continue;
        const double items = trust * static_cast<double>(work.range.items());
        const double seconds = trust * track->runs.seconds(point);
        _speeds.try_emplace({work.key, device},
                            Speed{items, seconds, static_cast<std::uint64_t>(std::ceil(items)), seconds, now});
    }
}

double CostModel::transferSeconds(DeviceId device, double bytes) const {
    const Link& link = _links.at(device.value);
    return bytes * link.seconds / link.bytes;
}

double CostModel::transferSeconds(const std::map<DeviceId, double>& bytes) const {
    double sum = 0;
    double longest = 0;
    for (const auto& [device, some] : bytes) {
        sum += transferSeconds(device, some);
        longest = std::max(longest, transferSeconds(device, some));
    }
    return _summedSeconds > 0 ? std::max(longest, sum * _busySeconds / _summedSeconds) : sum;
}

void CostModel::transferred(DeviceId device, std::uint64_t bytes, double seconds, double now) {
    constexpr std::uint64_t aboveLatency = 256 << 10; // a smaller transfer shows mostly the link's latency
    constexpr double kept = 0.9;
    if (bytes < aboveLatency || seconds <= 0)
        return;
    Link& link = _links.at(device.value);
    link.bytes = (link.bytes * kept) + static_cast<double>(bytes);
    link.seconds = (link.seconds * kept) + seconds;
    const double keptOfAll = 1 - ((1 - kept) / static_cast<double>(_links.size()));
    _summedSeconds = (_summedSeconds * keptOfAll) + seconds;
    _busySeconds = (_busySeconds * keptOfAll) + std::min(seconds, now - _lastTransferEnd);
    _lastTransferEnd = now;
}

} // namespace jcl::plan
