#pragma once

#include <jcl/Device.h>
#include <jcl/launch/WorkerProcess.h>

#include <cstdint>
#include <span>
#include <vector>

namespace jcl::benchmarks {

/// A worker that serves the devices of one type, the GPUs or the CPU.
launch::WorkerSetup workerFor(DeviceType type);

/// A worker that serves the CPU, pinned to these cores, with one of PoCL's threads for each.
launch::WorkerSetup pinnedWorker(std::span<const int> cores);

/// Pinned workers with equally many cores, at most `coresEach`. One core stays free for the client if each worker can
/// still have one; where there are fewer cores than workers, they share.
std::vector<launch::WorkerSetup> equalWorkers(std::size_t count, std::size_t coresEach = SIZE_MAX);

/// The executor that will serve the next client of a worker that has one device and has had no client.
int firstExecutor(const launch::WorkerProcess& worker);

/// The value of the "devices" setting that selects the GPUs or the CPU.
std::string filterFor(DeviceType type);

} // namespace jcl::benchmarks
