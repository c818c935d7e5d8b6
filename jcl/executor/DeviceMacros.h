#pragma once

#include <jcl/executor/Driver.h>
#include <jcl/protocol/Macros.h>

namespace jcl::executor {

/// The macros of one device's compiler. It is asked for each name once, and the answers are kept in the cache folder
/// for all devices of its kind. Not thread-safe.
class DeviceMacros {
public:
    DeviceMacros(const Driver& driver, std::string cacheFolder) : _driver(driver), _folder(std::move(cacheFolder)) {}

    /// As they are in a build with these options. Throws what that build would.
    protocol::Macros lookUp(const protocol::MacroNames& names, const std::string& options);

private:
    [[nodiscard]] std::string pathFor(const std::string& options) const;
    [[nodiscard]] protocol::Macros probe(const protocol::MacroNames& names, const std::string& options) const;

    const Driver& _driver;
    const std::string _folder;
    std::string _options; // of the last call
    protocol::Macros _known;
};

} // namespace jcl::executor
