#pragma once

#include <jcl/protocol/DeviceInfo.h>
#include <jcl/settings/Settings.h>

namespace jcl::settings {

/// Applies the settings "cores" and "memory" to the devices whose indices in `devices` are listed in `used`. Without
/// "cores", a CPU gets the cores that this process may run on, less those reserved for driving the GPUs.
void applyLimits(std::vector<protocol::DeviceInfo>& devices, const std::vector<std::size_t>& used,
                 const Settings& settings);

} // namespace jcl::settings
