#pragma once

#include <string>
#include <vector>

namespace jcl::launch {

// Controls which OpenCL platforms a process sees. The ICD loader reads the environment, so change it before the first
// OpenCL call, and before other threads start.

/// The programs that this process starts will see JCL's platform alone. Throws jcl::Error if JCL's driver is missing,
/// or the cache folder cannot be written.
void useJclOnly(const std::string& cacheFolder);

/// Whether this process was started by a process that had called `useJclOnly`.
bool vendorsAreHidden();

/// The libraries that the ICD loader would have loaded without `useJclOnly`.
std::vector<std::string> hiddenDrivers();

/// For a worker: brings back the platforms that were hidden, and turns JCL's off, so that it never serves itself.
void useVendorsOnly();

/// Whether `useVendorsOnly` has turned JCL's platform off.
bool isJclPlatformOff();

} // namespace jcl::launch
