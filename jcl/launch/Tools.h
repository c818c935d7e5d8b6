#pragma once

#include <jcl/Error.h>

#include <Poco/Environment.h>
#include <Poco/Path.h>

#include <string>
#include <vector>

namespace jcl::launch {

using Words = std::vector<std::string>;

/// The path of a program in PATH. Throws jcl::Error, which names the Debian package, if it is missing.
inline std::string toolNamed(const std::string& name, const std::string& package) {
    Poco::Path found;
    if (!Poco::Path::find(Poco::Environment::get("PATH", ""), name, found))
        throw Error(name + " is not in PATH; it comes with the package " + package);
    return found.toString();
}

} // namespace jcl::launch
