#pragma once

#include <jcl/plan/model/History.h>
#include <jcl/plan/model/Speed.h>
#include <jcl/protocol/LogEntry.h>

#include <map>
#include <vector>

namespace jcl::plan {

/// The measured speeds of each kind of job on each device, and the measured rate of each device's link.
class CostModel {
public:
    static constexpr std::size_t clientsMachine = 0;

    /// With `isFast`, a link to another machine is assumed to be as fast as one within the client's.
    void addDevice(const MemberJoined& joined, bool isFast);

    [[nodiscard]] const Speed& speed(const SpeedKey& key, DeviceId device) const {
        return timingsOf(key, device).speed;
    }
    [[nodiscard]] const Interference& interference(const SpeedKey& key, DeviceId device) const {
        return timingsOf(key, device).interference;
    }
    /// An outlier counts only if it follows another.
    void ran(const SpeedKey& key, DeviceId device, std::uint64_t items, double seconds, double now);

    /// Records the device's part in a job that has ended, or all of the job.
    void tookPart(const Work& work, DeviceId device, std::uint64_t items, double seconds, double now);

    /// Prepares for a job. Forgets its speeds if its integer arguments are far larger than any before, since it may
    /// then take far longer. If it can split, takes the speeds that are missing from the history. Devices of one
    /// model get the same, since their past parts may have been of unequal work.
    void expect(const Work& work, const std::vector<DeviceId>& devices, double now);

    /// Equal for devices that should be equally fast.
    [[nodiscard]] std::size_t modelOf(DeviceId device) const { return _modelOf.at(device.value); }

    [[nodiscard]] double roundTrip(DeviceId device) const { return _linkOf.at(device.value).roundTrip; }
    [[nodiscard]] double transferSeconds(DeviceId device, double bytes) const;
    /// The devices of one machine share its network card.
    [[nodiscard]] std::size_t machineOf(DeviceId device) const { return _linkOf.at(device.value).machine; }
    [[nodiscard]] bool isNear(DeviceId device) const { return machineOf(device) == clientsMachine; }

    /// Whether the device is of the home's model, and across the network from it and from the client. Any lead that it
    /// has over the home may pass at any time.
    [[nodiscard]] bool isFarTwin(DeviceId device, DeviceId home) const {
        return !isNear(device) && machineOf(device) != machineOf(home) && modelOf(device) == modelOf(home);
    }

    /// The time that bytes take the client's own card, which is at least as fast as the best link has been.
    [[nodiscard]] double secondsOnOwnCard(double bytes) const { return bytes * _cardSecondsPerByte; }

    /// False while the link to another machine is only assumed to be slow.
    [[nodiscard]] bool isLinkKnown(DeviceId device) const { return _rates[_linkOf.at(device.value).rate].known; }

    /// False once links have been timed, if none was clearly faster than is assumed of the others.
    [[nodiscard]] bool mayHaveFastLinks() const {
        return _ratesMeasured == 0 || 2 * _cardSecondsPerByte < slowSecondsPerByte;
    }

    /// The time for simultaneous transfers between the client and several devices, given how past ones overlapped.
    [[nodiscard]] double transferSeconds(const std::map<DeviceId, double>& bytes) const;
    /// Records a transfer that has ended `now`.
    void transferred(DeviceId device, std::uint64_t bytes, double seconds, double now);

    History history;

private:
    static constexpr std::size_t limit = 1 << 16; // entries in each table

    static constexpr double slowSecondsPerByte = 8 / 100e6;

    struct Rate {
        double bytes;
        double seconds;
        bool known;
        bool measured = false;
    };
    struct Timings {
        Speed speed;
        Interference interference = {};
        bool wasOutlier = false; // the last run
    };
    struct JobKind {
        unsigned magnitude;       // the largest so far
        std::size_t recalled = 0; // how many devices it had at the last look into the history
    };
    struct Link {
        double roundTrip;
        std::size_t machine;
        std::size_t rate; // the devices of another machine share one
    };

    [[nodiscard]] const Timings& timingsOf(const SpeedKey& key, DeviceId device) const;
    void inferRates(Rate measured);

    std::vector<Link> _linkOf;
    std::vector<std::size_t> _modelOf;
    std::map<std::pair<std::string, std::uint64_t>, std::size_t> _models; // by name and compute units
    std::vector<Rate> _rates;
    std::map<std::string, std::size_t> _ratesOfHosts;
    std::size_t _ratesMeasured = 0;    // to other machines
    double _slowestSecondsPerByte = 0; // among those, at first
    double _cardSecondsPerByte = slowSecondsPerByte;
    double _summedSeconds = 0; // of recent transfers
    double _busySeconds = 0;   // during which any of them was under way
    double _lastTransferEnd = 0;
    std::map<SpeedKey, JobKind> _kinds;
    std::map<std::pair<SpeedKey, DeviceId>, Timings> _timings;
};

} // namespace jcl::plan
