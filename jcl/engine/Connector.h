#pragma once

#include <jcl/engine/Link.h>
#include <jcl/settings/Settings.h>

#include <memory>

namespace jcl::transport {
class Context;
} // namespace jcl::transport

namespace jcl::engine {

/// The devices of a grid that has just been opened, in its order.
struct Connections {
    struct Device {
        protocol::DeviceInfo info;
        std::shared_ptr<Link> link = {}; ///< Null if the device could not be opened.
        std::string failure = {};        ///< Why not.
        double roundTripSeconds = 0;
        protocol::Contact contact = {};
    };

    std::shared_ptr<transport::Context> context; ///< Null if all are local. It must outlive the links.
    std::vector<Device> devices;
};

/// Reaches all the workers at once, each "host[:port]" or "local", and gets an executor for each device that passes
/// the filter. Throws if a worker cannot be reached or no device can be opened.
Connections connect(const std::vector<std::string>& workers, const settings::Settings& settings);

} // namespace jcl::engine
