#pragma once

#include <jcl/engine/Link.h>
#include <jcl/protocol/Properties.h>

#include <memory>

namespace jcl::engine {

/// Devices that have just been opened.
struct Connections {
    struct Device {
        protocol::DeviceInfo info;
        std::shared_ptr<Link> link = {}; ///< Null if the device could not be opened.
        std::string failure = {};        ///< Why it could not.
        double roundTripSeconds = 0;
        protocol::Contact contact = {};
        protocol::Properties imageFormats = {}; ///< Only for the OpenCL driver.
    };

    std::shared_ptr<const void> gridContext; ///< What must outlive the links.
    std::vector<Device> devices;
};

} // namespace jcl::engine
