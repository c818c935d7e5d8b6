#pragma once

#include <jcl/protocol/DeviceInfo.h>
#include <jcl/protocol/Properties.h>

#include <vector>

namespace jcl::executor {

/// This machine's OpenCL devices, in the loader's order. Skips JCL's own platform, and platforms whose queries fail.
std::vector<protocol::DeviceInfo> listDevices();

/// Whether this thread is inside the ICD loader on behalf of `listDevices`.
bool isListing();

/// Loads the drivers in an executor that will use `computeUnits` of `device`. If PoCL starts one thread for each core,
/// the threads are pinned: otherwise two that wake beside the network threads often share a core for 10 ms.
void startDrivers(std::size_t device, std::uint64_t computeUnits);

/// Makes `listDevices` load these vendor libraries and bypass the ICD loader. Has no effect after the first listing.
void useDrivers(std::vector<std::string> libraries);

/// The vendor's answers to the queries about the device with that index in `listDevices()`.
protocol::Properties describeDevice(std::size_t index);

} // namespace jcl::executor
