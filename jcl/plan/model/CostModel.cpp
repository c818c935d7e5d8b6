#include <jcl/plan/model/CostModel.h>

#include <ranges>
#include <utility>

namespace jcl::plan {

void CostModel::addDevice(const MemberJoined& joined, bool isFast) {
    const DeviceInfo& info = joined.info;
    const bool sharesMemory = info.isLocal() || info.sharesMemory;
    const bool isNear = joined.isNear();
    const bool hasHost = !isNear && !joined.contact.host.empty();
    const std::size_t rate =
        hasHost ? _ratesOfHosts.try_emplace(joined.contact.host, _rates.size()).first->second : _rates.size();
    // A guess that weighs as much as one frame, so that the first real transfers outweigh it.
    constexpr double guessedBytes = 1 << 20;
    const double secondsPerByte = sharesMemory ? 1 / 10e9 : isNear || isFast ? 1 / 1e9 : slowSecondsPerByte;
    if (rate == _rates.size())
        _rates.push_back({guessedBytes, guessedBytes * secondsPerByte, isNear || isFast});
    if (!isNear)
        _cardSecondsPerByte = std::min(_cardSecondsPerByte, secondsPerByte);
    _linkOf.push_back({joined.roundTripSeconds, isNear ? clientsMachine : rate + 1, rate});
    _modelOf.push_back(_models.try_emplace({info.name, info.computeUnits}, _models.size()).first->second);
    history.addDevice(info);
}

const CostModel::Timings& CostModel::timingsOf(const SpeedKey& key, DeviceId device) const {
    static const Timings none;
    const auto found = _timings.find({key, device});
    return found == _timings.end() ? none : found->second;
}

void CostModel::ran(const SpeedKey& key, DeviceId device, std::uint64_t items, double seconds, double now) {
    if (_timings.size() >= limit)
        std::erase_if(_timings, [&](const auto& entry) { return entry.first.first.program != key.program; });
    Timings& timings = _timings[{key, device}];
    const bool isOutlier = timings.speed.isOutlier(items, seconds);
    if (std::exchange(timings.wasOutlier, isOutlier) || !isOutlier)
        timings.speed.add(items, seconds, now);
}

void CostModel::tookPart(const Work& work, DeviceId device, std::uint64_t items, double seconds, double now) {
    if (const auto found = _timings.find({work.key, device}); found != _timings.end())
        found->second.interference.add(items < work.range.items(), items, seconds, now);
}

void CostModel::expect(const Work& work, const std::vector<DeviceId>& devices, double now) {
    if (_kinds.size() >= limit)
        _kinds.clear();
    JobKind& kind = _kinds.try_emplace(work.key, JobKind{work.magnitude}).first->second;
    if (work.magnitude >= kind.magnitude + 4) {
        _timings.erase(_timings.lower_bound({work.key, {}}), _timings.upper_bound({work.key, {UINT64_MAX}}));
        kind.recalled = 0;
    }
    kind.magnitude = std::max(kind.magnitude, work.magnitude);
    if (work.units == 1 || devices.size() <= kind.recalled)
        return;
    kind.recalled = devices.size();
    constexpr double trust = 0.125; // so that the first real run outweighs it
    const Point point = pointOf(work);
    std::map<std::size_t, std::pair<std::vector<DeviceId>, double>> models; // with the sum of their seconds
    for (const DeviceId device : devices) {
        if (const History::Track* track = history.find(work, device); track != nullptr && track->runs.familiar(point)) {
            auto& [alike, sum] = models[modelOf(device)];
            alike.push_back(device);
            sum += track->runs.seconds(point);
        }
    }
    const double items = trust * static_cast<double>(work.range.items());
    for (const auto& [alike, sum] : models | std::views::values) {
        const double seconds = trust * sum / static_cast<double>(alike.size());
        for (const DeviceId device : alike)
            _timings.try_emplace({work.key, device},
                                 Timings{{items, seconds, static_cast<std::uint64_t>(std::ceil(items)), seconds, now}});
    }
}

double CostModel::transferSeconds(DeviceId device, double bytes) const {
    const Rate& rate = _rates[_linkOf.at(device.value).rate];
    const double secondsPerByte = rate.seconds / rate.bytes;
    // Copying within the client's machine is faster than its network card, whatever was guessed.
    const bool isGuessedNear = isNear(device) && !rate.measured;
    return bytes * (isGuessedNear ? std::min(secondsPerByte, _cardSecondsPerByte / 2) : secondsPerByte);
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

/// The links of a large grid are taken to be like the slowest of the first few, and are not probed.
void CostModel::inferRates(Rate measured) {
    constexpr std::size_t enough = 8;
    _slowestSecondsPerByte = std::max(_slowestSecondsPerByte, measured.seconds / measured.bytes);
    if (++_ratesMeasured < enough)
        return;
    for (Rate& rate : _rates)
        rate = rate.known ? rate : Rate{rate.bytes, rate.bytes * _slowestSecondsPerByte, true};
}

void CostModel::transferred(DeviceId device, std::uint64_t bytes, double seconds, double now) {
    constexpr std::uint64_t aboveLatency = 256 << 10; // a smaller transfer shows mostly the link's latency
    constexpr double kept = 0.9;
    if (bytes < aboveLatency || seconds <= 0)
        return;
    Rate& rate = _rates[_linkOf.at(device.value).rate];
    const bool isFirst = !rate.known;
    const double old = isFirst ? 0 : kept;
    rate = {(rate.bytes * old) + static_cast<double>(bytes), (rate.seconds * old) + seconds, true, true};
    if (!isNear(device))
        _cardSecondsPerByte = std::min(_cardSecondsPerByte, rate.seconds / rate.bytes);
    if (isFirst)
        inferRates(rate);
    const double keptOfAll = 1 - ((1 - kept) / static_cast<double>(_linkOf.size()));
    _summedSeconds = (_summedSeconds * keptOfAll) + seconds;
    _busySeconds = (_busySeconds * keptOfAll) + std::min(seconds, now - _lastTransferEnd);
    _lastTransferEnd = now;
}

} // namespace jcl::plan
