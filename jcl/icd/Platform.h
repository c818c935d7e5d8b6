#pragma once

#include <jcl/icd/Object.h>

namespace jcl::icd {

cl_platform_id thePlatform();

/// Accepts JCL's platform, or null.
inline void checkPlatform(cl_platform_id platform) {
    require(platform == nullptr || platform == thePlatform(), CL_INVALID_PLATFORM);
}

/// One of SnuCL's collectives by its name, or null.
void* findCollective(std::string_view name);
/// clAttachBufferToDevice.
void* attachFunction();

} // namespace jcl::icd
