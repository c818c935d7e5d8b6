#pragma once

#include <jcl/launch/PrivateWorker.h>
#include <jcl/settings/Settings.h>
#include <transport/Context.h>
#include <transport/Key.h>

#include <optional>

namespace jcl::engine {

/// The state that the connections of one grid share, which must outlive its links. Thread-safe once it is set up.
class GridContext {
public:
    /// For the OpenCL driver, "local" is a private worker.
    enum class User : std::uint8_t { JobApi, Driver };

    GridContext(settings::Settings given, User owner) : settings(std::move(given)), user(owner) {}

    /// Both are created at the first call. A missing key file is created too, if `mayCreate` and no file was named.
    transport::Context& context();
    const transport::Key& key(bool mayCreate);

    const settings::Settings settings;
    const User user;
    std::optional<launch::PrivateWorker> worker;

private:
    std::mutex _mutex;
    std::optional<transport::Key> _key;
    std::unique_ptr<transport::Context> _context;
};

} // namespace jcl::engine
