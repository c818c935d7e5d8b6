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
    double noise = 0.1;     ///< By what part a run tends to differ from those before.
    std::uint64_t runs = 0; ///< In this grid. With none, what is known comes from the history.
    double allItems = 0;    ///< Of all runs.
    double allSeconds = 0;

    [[nodiscard]] bool known() const { return items > 0; }
    [[nodiscard]] double secondsPerItem() const { return known() ? seconds / items : 0; }
    void add(std::uint64_t moreItems, double moreSeconds, double now);
};

/// What has been measured: the speed of each kind of job on each device, and of each device's link.
class CostModel {
public:
    void addDevice(const DeviceInfo& info, double roundTripSeconds);

    [[nodiscard]] Speed speed(const SpeedKey& key, DeviceId device) const;
    void ran(const SpeedKey& key, DeviceId device, std::uint64_t items, double seconds, double now);

    /// Forgets the speeds for such work if its arguments are far larger than any before, so that it may take far
    /// longer. Where it has none, it takes what the history can tell of these devices.
    void expect(const Work& work, const std::vector<DeviceId>& devices, double now);

    [[nodiscard]] double roundTrip(DeviceId device) const { return _links.at(device.value).roundTrip; }
    [[nodiscard]] double transferSeconds(DeviceId device, double bytes) const;
    /// For transfers between the client and several devices at once, by how well such have overlapped so far.
    [[nodiscard]] double transferSeconds(const std::map<DeviceId, double>& bytes) const;
    /// Of one that has ended `now`.
    void transferred(DeviceId device, std::uint64_t bytes, double seconds, double now);

    History history;

private:
    static constexpr std::size_t limit = 1 << 16; // of the entries in a table

    struct Link {
        double roundTrip;
        double bytes;
        double seconds;
    };

    std::vector<Link> _links;
    double _summedSeconds = 0; // of recent transfers
    double _busySeconds = 0;   // in which any of them was on its way
    double _lastTransferEnd = 0;
    std::map<SpeedKey, unsigned> _magnitudes;
    std::map<std::pair<SpeedKey, DeviceId>, Speed> _speeds;
};

} // namespace jcl::plan
