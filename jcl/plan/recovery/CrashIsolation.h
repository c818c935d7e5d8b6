#pragma once

#include <jcl/plan/recovery/Journal.h>

namespace jcl::plan {

/// Decides what the loss of a device means for the tasks that had instructions on it, so that no task can bring down
/// devices for ever. After a crash, each job that may have been running becomes a suspect: its other executors are
/// ended, and it runs again alone. A suspect that crashes a device again fails. Returns whether that has happened.
bool isolateCrash(Members& members, Schedule& schedule, Journal& journal,
                  const PooledMap<TaskId, std::shared_ptr<Task>>& tasks, const MemberLost& loss);

/// Names the kernels with pending launches on the device, as the end of a sentence. Empty if there are none.
std::string suspectsOn(const Schedule& schedule, DeviceId device);

} // namespace jcl::plan
