#pragma once

#include <jcl/icd/Binary.h>
#include <jcl/icd/Device.h>

namespace jcl::icd {

/// A binary as some devices read it.
struct Prepared {
    std::shared_ptr<const protocol::ProgramSource> source;
    source::LineMap lines; ///< It places no line of a program that has several units.
    std::string warnings;
};

/// What of a device's answers decides its kernels' macros. Devices for which it is equal can be prepared for together.
std::string macroViewOf(const Device& device);

/// Preprocesses it with the macros of those devices, or of the virtual one's members. But a kernel sees only the
/// extensions, the features and the version that its host sees.
Prepared prepare(const Binary& binary, const Devices& devices);

} // namespace jcl::icd
