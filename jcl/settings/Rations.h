#pragma once

#include <jcl/protocol/DeviceInfo.h>
#include <jcl/settings/Settings.h>

namespace jcl::settings {

/// Applies "cores" and "memory" to those of this machine's devices that will be used, by their places in `devices`.
/// Without "cores", a CPU gets the cores that this process may run on, less those that feed the GPUs.
void ration(std::vector<protocol::DeviceInfo>& devices, const std::vector<std::size_t>& used, const Settings& settings);

} // namespace jcl::settings
