#pragma once

#include <jcl/offload/Mappings.h>

#include <functional>

// What the directives and the routines of one program share.

namespace jcl::offload {

/// OpenMP's devices: the grid, whose number is 0, or none if OMP_TARGET_OFFLOAD is "disabled". The host has the next
/// number.
int deviceCount();

/// Whether the number is the grid's and not the host's. Throws ArgumentError if it is neither's.
bool isGrid(int device);

/// Runs the action under the process's one lock. OpenMP cannot report a failure, so a failure is printed after `where`,
/// which the action may have changed, and ends the program.
void withMappings(const std::string& where, const std::function<void(Mappings&)>& action);

} // namespace jcl::offload
