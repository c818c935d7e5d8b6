#include <jcl/api/Access.h>

// The handles that only describe something.

namespace jcl {

using detail::Access;

const std::string& Device::name() const {
    return Access::state(*this).info.name;
}

const std::string& Device::vendor() const {
    return Access::state(*this).info.vendor;
}

const std::string& Device::driver() const {
    return Access::state(*this).info.driver;
}

DeviceType Device::type() const {
    return Access::state(*this).info.type;
}

const std::string& Device::worker() const {
    return Access::state(*this).info.worker;
}

const std::string& Device::host() const {
    return Access::state(*this).info.host;
}

std::size_t Device::computeUnits() const {
    return Access::state(*this).info.computeUnits;
}

std::uint64_t Device::memoryBytes() const {
    return Access::state(*this).info.memoryBytes;
}

std::uint64_t Device::localMemoryBytes() const {
    return Access::state(*this).info.localMemoryBytes;
}

std::size_t Device::maxGroupSize() const {
    return Access::state(*this).info.maxGroupSize;
}

bool Device::hasDoubles() const {
    return Access::state(*this).info.doubles;
}

const Device& DeviceReport::device() const {
    return Access::state(*this).device;
}

std::uint64_t DeviceReport::items() const {
    return Access::state(*this).tally.items;
}

std::uint64_t DeviceReport::chunks() const {
    return Access::state(*this).tally.chunks;
}

double DeviceReport::busySeconds() const {
    return Access::state(*this).tally.busySeconds;
}

double DeviceReport::predictedSeconds() const {
    return Access::state(*this).tally.predictedSeconds;
}

std::uint64_t DeviceReport::bytesIn() const {
    return Access::state(*this).tally.bytesIn;
}

std::uint64_t DeviceReport::bytesOut() const {
    return Access::state(*this).tally.bytesOut;
}

std::uint64_t DeviceReport::bytesFromClient() const {
    return Access::state(*this).tally.bytesFromClient;
}

std::uint64_t DeviceReport::bytesToClient() const {
    return Access::state(*this).tally.bytesToClient;
}

std::uint64_t DeviceReport::bytesRepartitioned() const {
    return Access::state(*this).tally.bytesRepartitioned;
}

const std::string& DeviceReport::leftOut() const {
    return Access::state(*this).tally.leftOut;
}

const std::string& DeviceReport::lost() const {
    return Access::state(*this).tally.lost;
}

std::uint64_t Report::checkpoints() const {
    return Access::state(*this).recovery.checkpoints;
}

std::uint64_t Report::rollbacks() const {
    return Access::state(*this).recovery.rollbacks;
}

std::uint64_t Report::redoneJobs() const {
    return Access::state(*this).recovery.redoneJobs;
}

std::string Report::placement() const {
    return Access::state(*this).placement.explain(
        [this](protocol::DeviceId id) { return Access::state(devices().at(id.value).device()).info.label(); });
}

double Report::seconds() const {
    return Access::state(*this).seconds;
}

const std::vector<DeviceReport>& Report::devices() const& {
    return Access::state(*this).devices;
}

} // namespace jcl
