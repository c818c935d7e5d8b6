#pragma once

#include <jcl/Report.h>
#include <jcl/protocol/Outcome.h>
#include <jcl/source/LineMap.h>

namespace jcl::detail {

/// `deviceStats` has an entry for each of the first devices. `lines` translates the build logs in the entries.
Report makeReport(double seconds, const std::vector<Device>& devices,
                  const std::vector<protocol::DeviceStats>& deviceStats, const protocol::Recovery& recovery,
                  const source::LineMap& lines = {}, const protocol::Placement& placement = {});

} // namespace jcl::detail
