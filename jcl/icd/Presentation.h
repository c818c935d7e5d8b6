#pragma once

#include <jcl/protocol/DeviceInfo.h>
#include <jcl/protocol/Properties.h>

#include <CL/cl.h>

#include <cstring>
#include <map>

namespace jcl::icd {

/// The answers to a device's queries.
using Answers = std::map<std::uint64_t, std::string>;

/// The answers that the driver reports for a device: the vendor's, without all that does not work through JCL.
Answers presented(const protocol::Properties& vendors, const protocol::DeviceInfo& info, bool asGpu);

/// The answers for a sub-device with that many compute units.
Answers partOf(Answers whole, std::uint64_t computeUnits);

inline std::string_view nameIn(const cl_name_version& one) {
    return {one.name, strnlen(one.name, sizeof one.name)};
}

} // namespace jcl::icd
