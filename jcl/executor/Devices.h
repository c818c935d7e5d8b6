#pragma once

#include <jcl/protocol/DeviceInfo.h>
#include <jcl/protocol/Properties.h>

#include <vector>

namespace jcl::executor {

/// This machine's OpenCL devices, in the loader's order. JCL's own platform is skipped, as is one that
/// does not answer.
std::vector<protocol::DeviceInfo> listDevices();

/// Whether this thread is in the ICD loader for that.
bool isListing();

/// The first listing, for a process of JCL's own that will use so many compute units of that device. Where PoCL has a
/// thread for each of the cores, it pins them: woken beside the network's threads, two often share a core for 10 ms.
void startDrivers(std::size_t device, std::uint64_t computeUnits);

/// Has `listDevices` load these vendors' libraries, and not ask the ICD loader. It counts only before the first
/// listing.
void useDrivers(std::vector<std::string> libraries);

/// Of the device with that index.
protocol::Properties describeDevice(std::size_t index);

} // namespace jcl::executor
