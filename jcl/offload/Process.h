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

/// Runs the action while no other thread runs one. A failure is printed after `where`, as that is by then, and ends the
/// program: OpenMP has no way to tell it.
void withMappings(const std::string& where, const std::function<void(Mappings&)>& action);

} // namespace jcl::offload
