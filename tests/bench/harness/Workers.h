#pragma once

#include <jcl/Device.h>
#include <jcl/launch/WorkerProcess.h>

#include <span>

namespace jcl::benchmarks {

/// A worker that serves the devices of one type, the GPUs or the CPU.
launch::WorkerSetup workerFor(DeviceType type);

/// A worker that serves the CPU, pinned to these cores, with one of PoCL's threads for each.
launch::WorkerSetup pinnedWorker(std::span<const int> cores);

/// The value of the "devices" setting that selects the GPUs or the CPU.
std::string filterFor(DeviceType type);

} // namespace jcl::benchmarks
