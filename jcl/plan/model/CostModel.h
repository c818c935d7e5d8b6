#pragma once

#include <jcl/plan/model/History.h>

#include <map>
#include <vector>

namespace jcl::plan {

/// How fast one device has run one kind of job. Recent runs count most.
struct Speed {
    double items = 0;
    double seconds = 0;
    std::uint64_t lastItems = 0;
    double lastSeconds = 0;
    double measuredAt = 0;
    double noise = 0.1;     ///< The usual relative difference between a run and its prediction.
    std::uint64_t runs = 0; ///< In this grid. With none, what is known comes from the history.
    double allItems = 0;    ///< Of all runs.
    double allSeconds = 0;

    [[nodiscard]] bool known() const { return items > 0; }
    [[nodiscard]] double secondsPerItem() const { return known() ? seconds / items : 0; }
    void add(std::uint64_t moreItems, double moreSeconds, double now);
};

/// The measured speeds of each kind of job on each device, and the measured rate of each device's link.
class CostModel {
public:
    void addDevice(const DeviceInfo& info, double roundTripSeconds);

    [[nodiscard]] Speed speed(const SpeedKey& key, DeviceId device) const;
    void ran(const SpeedKey& key, DeviceId device, std::uint64_t items, double seconds, double now);

    /// Prepares for a job. Forgets its speeds if its integer arguments are far larger than any before, since it may
    /// then take far longer. If the job is new or its speeds were forgotten, takes speeds from the history.
    void expect(const Work& work, const std::vector<DeviceId>& devices, double now);

    [[nodiscard]] double roundTrip(DeviceId device) const { return _links.at(device.value).roundTrip; }
    [[nodiscard]] double transferSeconds(DeviceId device, double bytes) const;
    /// The time for simultaneous transfers between the client and several devices, given how past ones overlapped.
    [[nodiscard]] double transferSeconds(const std::map<DeviceId, double>& bytes) const;
    /// Records a transfer that has ended `now`.
    void transferred(DeviceId device, std::uint64_t bytes, double seconds, double now);

    History history;

private:
    static constexpr std::size_t limit = 1 << 16; // entries in each table

    struct Link {
        double roundTrip;
        double bytes;
        double seconds;
    };

    std::vector<Link> _links;
    double _summedSeconds = 0; // of recent transfers
    double _busySeconds = 0;   // during which any of them was under way
    double _lastTransferEnd = 0;
    std::map<SpeedKey, unsigned> _magnitudes;
    std::map<std::pair<SpeedKey, DeviceId>, Speed> _speeds;
};

} // namespace jcl::plan
