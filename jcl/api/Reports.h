#pragma once

#include <jcl/Report.h>
#include <jcl/plan/Outcome.h>
#include <jcl/source/LineMap.h>

namespace jcl::detail {

/// `deviceStats` has an entry for each of the first devices. `lines` translates the build logs in the entries.
Report makeReport(double seconds, const std::vector<Device>& devices, const std::vector<plan::DeviceStats>& deviceStats,
                  const plan::Recovery& recovery, const source::LineMap& lines = {},
                  const plan::Placement& placement = {});

} // namespace jcl::detail
