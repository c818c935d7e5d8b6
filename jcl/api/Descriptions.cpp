#include <jcl/api/Internals.h>

// The accessors of Device, DeviceReport and Report.

namespace jcl {

using detail::Internals;

const std::string& Device::name() const {
    return Internals::state(*this).info.name;
}

const std::string& Device::vendor() const {
    return Internals::state(*this).info.vendor;
}

const std::string& Device::driver() const {
    return Internals::state(*this).info.driver;
}

DeviceType Device::type() const {
    return Internals::state(*this).info.type;
}

const std::string& Device::worker() const {
    return Internals::state(*this).info.worker;
}

const std::string& Device::host() const {
    return Internals::state(*this).info.host;
}

std::size_t Device::computeUnits() const {
    return Internals::state(*this).info.computeUnits;
}

std::uint64_t Device::memoryBytes() const {
    return Internals::state(*this).info.memoryBytes;
}

std::uint64_t Device::localMemoryBytes() const {
    return Internals::state(*this).info.localMemoryBytes;
}

std::size_t Device::maxGroupSize() const {
    return Internals::state(*this).info.maxGroupSize;
}

bool Device::hasDoubles() const {
    return Internals::state(*this).info.doubles;
}

const Device& DeviceReport::device() const {
    return Internals::state(*this).device;
}

std::uint64_t DeviceReport::items() const {
    return Internals::state(*this).stats.items;
}

std::uint64_t DeviceReport::chunks() const {
    return Internals::state(*this).stats.chunks;
}

double DeviceReport::busySeconds() const {
    return Internals::state(*this).stats.busySeconds;
}

double DeviceReport::predictedSeconds() const {
    return Internals::state(*this).stats.predictedSeconds;
}

std::uint64_t DeviceReport::bytesIn() const {
    return Internals::state(*this).stats.bytesIn;
}

std::uint64_t DeviceReport::bytesOut() const {
    return Internals::state(*this).stats.bytesOut;
}

std::uint64_t DeviceReport::bytesFromClient() const {
    return Internals::state(*this).stats.bytesFromClient;
}

std::uint64_t DeviceReport::bytesToClient() const {
    return Internals::state(*this).stats.bytesToClient;
}

std::uint64_t DeviceReport::bytesRepartitioned() const {
    return Internals::state(*this).stats.bytesRepartitioned;
}

const std::string& DeviceReport::leftOut() const {
    return Internals::state(*this).stats.leftOut;
}

const std::string& DeviceReport::lost() const {
    return Internals::state(*this).stats.lost;
}

std::uint64_t Report::checkpoints() const {
    return Internals::state(*this).recovery.checkpoints;
}

std::uint64_t Report::rollbacks() const {
    return Internals::state(*this).recovery.rollbacks;
}

std::uint64_t Report::redoneJobs() const {
    return Internals::state(*this).recovery.redoneJobs;
}

std::string Report::placement() const {
    return Internals::state(*this).placement.explain(
        [this](protocol::DeviceId id) { return Internals::state(devices().at(id.value).device()).info.label(); });
}

double Report::seconds() const {
    return Internals::state(*this).seconds;
}

const std::vector<DeviceReport>& Report::devices() const& {
    return Internals::state(*this).devices;
}

} // namespace jcl
