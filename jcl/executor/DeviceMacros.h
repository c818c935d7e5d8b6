#pragma once

#include <jcl/executor/Driver.h>
#include <jcl/protocol/Macros.h>

namespace jcl::executor {

/// The macros that one device's compiler predefines. The compiler is asked once for each name, and the answers are kept
/// in the cache folder for all devices of the same kind. Not thread-safe.
class DeviceMacros {
public:
    DeviceMacros(const Driver& driver, std::string cacheFolder) : _driver(driver), _folder(std::move(cacheFolder)) {}

    /// The definitions of `names` in a build with these options. Throws whatever such a build would.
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
