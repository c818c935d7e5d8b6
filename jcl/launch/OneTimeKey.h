#pragma once

#include <jcl/launch/PrivateFolder.h>
#include <transport/Key.h>

#include <string>

namespace jcl::launch {

/// A new key in a file, which goes with this object.
class OneTimeKey {
public:
    OneTimeKey() { std::ignore = transport::Key::generate().save(file()); }

    [[nodiscard]] std::string file() const { return _folder.path() / "key"; }

private:
    PrivateFolder _folder;
};

} // namespace jcl::launch
