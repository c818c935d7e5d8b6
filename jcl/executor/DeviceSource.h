#pragma once

#include <jcl/executor/DeviceMacros.h>
#include <jcl/protocol/ProgramSource.h>

namespace jcl::executor {

/// A program as one device reads it.
struct DeviceSource {
    struct Unit {
        std::string text;
        std::string options;
    };

    /// Takes the readings that the device's macros call for. Throws BuildError if one is missing or has failed, or the
    /// texts are too long.
    DeviceSource(const protocol::ProgramSource& source, DeviceMacros& macros);

    protocol::ProgramSource::Form form;
    std::vector<Unit> units; ///< At least one.
    std::string linkOptions;
};

} // namespace jcl::executor
