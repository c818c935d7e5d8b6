#pragma once

#include <jcl/executor/DeviceMacros.h>
#include <jcl/protocol/ProgramSource.h>

namespace jcl::executor {

/// A program's source, as preprocessed for one device.
struct DeviceSource {
    struct Unit {
        std::string text;
        std::string options;
    };

    /// Picks for each unit the `Reading` (preprocessed text) that matches the device's macros. Throws BuildError if
    /// none matches, if its preprocessing failed, or if the texts are too long.
    DeviceSource(const protocol::ProgramSource& source, DeviceMacros& macros);

    /// A text of JCL's own, to be built as written.
    explicit DeviceSource(Unit unit) : units{std::move(unit)} {}

    protocol::ProgramSource::Form form = protocol::ProgramSource::Form::Built;
    std::vector<Unit> units; ///< At least one.
    std::string linkOptions;
    bool maySplit = false;
};

} // namespace jcl::executor
