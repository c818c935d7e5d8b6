#include <jcl/engine/GridContext.h>

#include <jcl/Error.h>
#include <jcl/system/Cores.h>
#include <jcl/system/Limits.h>
#include <transport/Error.h>

#include <fmt/core.h>

#include <filesystem>
#include <future>

namespace jcl::engine {

transport::Context& GridContext::context() {
    const auto start = [] {
        system::useShortTimeSlice();
        system::allowAllDescriptors(); // each device takes up to 40
        return std::make_unique<transport::Context>(transport::Context::stripesFor(system::allowedCores().size()));
    };
    const std::lock_guard lock(_mutex);
    if (!_context)
        _context = std::async(std::launch::async, start).get();
    return *_context;
}

const transport::Key& GridContext::key(bool mayCreate) {
    const std::lock_guard lock(_mutex);
    if (_key)
        return *_key;
    const std::string path = settings.keyFile();
    try {
        if (std::error_code unreadable; !std::filesystem::exists(path, unreadable) && !unreadable) {
            if (!settings.text("key-file").empty() || !mayCreate)
                throw SettingsError(
                    fmt::format("the key file {} is missing. Copy the workers' key there with `scp -p`; "
                                "`jcl keygen` makes one for a new grid",
                                path));
            std::ignore = transport::Key::generate().save(path); // a worker that is starting will use it too
        }
        return _key.emplace(transport::Key::load(path));
    } catch (const transport::Error& error) {
        throw SettingsError(error.what());
    }
}

} // namespace jcl::engine
