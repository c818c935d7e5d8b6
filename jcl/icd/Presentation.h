#pragma once

#include <jcl/protocol/DeviceInfo.h>
#include <jcl/protocol/Properties.h>

#include <map>

namespace jcl::icd {

/// The answers to a device's queries.
using Answers = std::map<std::uint64_t, std::string>;

/// The vendor's answers, less all that does not work through JCL.
Answers presented(const protocol::Properties& vendors, const protocol::DeviceInfo& info, bool asGpu);

/// Those of a sub-device with so many of the compute units.
Answers partOf(Answers whole, std::uint64_t computeUnits);

} // namespace jcl::icd
