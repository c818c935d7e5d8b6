#pragma once

#include <string>
#include <vector>

namespace jcl::launch {

// Which OpenCL platforms a process sees. Its environment tells the ICD loader, so these act before OpenCL's first call,
// and before other threads start.

/// The programs that this process starts will see JCL's platform alone. Throws jcl::Error if JCL's driver is missing,
/// or the cache folder cannot be written.
void useJclOnly(const std::string& cacheFolder);

/// Whether this process was started after that.
bool vendorsAreHidden();

/// The libraries that the ICD loader would have loaded without that.
std::vector<std::string> hiddenDrivers();

/// For a worker: brings back the platforms that were hidden, and turns JCL's off, so that it never serves itself.
void useVendorsOnly();

/// Whether JCL's platform is turned off.
bool servesVendors();

} // namespace jcl::launch
