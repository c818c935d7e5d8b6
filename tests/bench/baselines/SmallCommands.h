#pragma once

namespace jcl::benchmarks {

inline constexpr const char* smallCommandsFlag = "--serve-commands";

/// A plain OpenCL program. For each number of its input it runs so many steps, checks them, and prints their seconds.
/// In a step every device adds one to a counter, and copies that to the next device.
void serveSmallCommands(bool attached);

} // namespace jcl::benchmarks
