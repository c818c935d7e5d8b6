#include <jcl/system/PrivateFolder.h>

#include <jcl/Error.h>

#include <fmt/core.h>

#include <cstring>

namespace jcl::system {

PrivateFolder::PrivateFolder() {
    std::string path = std::filesystem::temp_directory_path() / "jcl-XXXXXX";
    if (mkdtemp(path.data()) == nullptr)
        throw Error(fmt::format("cannot make the folder {}: {}", path, std::strerror(errno)));
    _path = path;
}

PrivateFolder::~PrivateFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(_path, ignored);
}

} // namespace jcl::system
