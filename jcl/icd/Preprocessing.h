#pragma once

#include <jcl/icd/Binary.h>
#include <jcl/icd/Device.h>

namespace jcl::icd {

/// A binary as preprocessed for some devices.
struct Prepared {
    std::shared_ptr<const protocol::ProgramSource> source;
    source::LineMap lines; ///< It maps no lines if the program has several units.
    std::string warnings;
};

/// The device's answers that decide which macros its kernels see. Devices with equal views can be prepared together.
std::string macroViewOf(const Device& device);

/// Preprocesses the binary with the macros of those devices, or of the virtual device's members. A kernel sees only the
/// extensions, the features and the version that the driver reports to the application. `hurries` leaves members that
/// are slow to answer to read it late.
Prepared prepare(const std::shared_ptr<const Binary>& binary, const Devices& devices, bool hurries);

} // namespace jcl::icd
