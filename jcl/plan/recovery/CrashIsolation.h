#pragma once

#include <jcl/plan/recovery/Journal.h>

namespace jcl::plan {

/// Decides what the loss of a device means for the tasks that had instructions on it, so that none can take devices
/// with it for ever. After a crash, each job that may have been running goes on trial, and one that is on trial fails.
/// Its other executors are ended. Returns whether one was found guilty.
bool isolateCrash(Members& members, Schedule& schedule, Journal& journal,
                  const std::map<TaskId, std::shared_ptr<Task>>& tasks, const MemberLost& loss);

/// Names the kernels that the device had yet to end, as the end of a sentence. Empty if there are none.
std::string suspectsOn(const Schedule& schedule, DeviceId device);

} // namespace jcl::plan
