#pragma once

#include <jcl/system/PrivateFolder.h>
#include <transport/Key.h>

#include <string>

namespace jcl::launch {

/// A key in a temporary file, which the destructor deletes.
class OneTimeKey {
public:
    explicit OneTimeKey(const transport::Key& key = transport::Key::generate()) { std::ignore = key.save(file()); }

    [[nodiscard]] std::string file() const { return _folder.path() / "key"; }

private:
    system::PrivateFolder _folder;
};

} // namespace jcl::launch
