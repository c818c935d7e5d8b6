#pragma once

#include <string>

namespace jcl::benchmarks {

/// The flag with which this program becomes that one. The kind and the count follow it.
inline constexpr const char* manyCommandsFlag = "--serve-many-commands";

/// Plain OpenCL: that many small "writes", "fills" or open "maps" between two kernels on one buffer, or as many
/// "programs". Checks the result, and prints a line with the CPU seconds, and one with the bytes that the heap has
/// grown by once all is released.
void serveManyCommands(const std::string& kind, std::size_t count);

} // namespace jcl::benchmarks
