#pragma once

#include <jcl/Report.h>
#include <jcl/plan/Outcome.h>
#include <jcl/source/LineMap.h>

namespace jcl::detail {

/// From a tally for each device. `lines` translates the build logs in them.
Report makeReport(double seconds, const std::vector<Device>& devices, const std::vector<plan::Tally>& tallies,
                  const source::LineMap& lines = {});

} // namespace jcl::detail
