#include <jcl/system/PrivateFolder.h>

#include <jcl/Error.h>

#include <fmt/core.h>

#include <cstring>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

namespace jcl::system {

namespace {

/// Machines may share the temporary folder, and not see each other's locks.
std::string namePrefix() {
    utsname machine{};
    uname(&machine);
    return fmt::format("jcl-{}@", machine.nodename);
}

/// A descriptor that holds the folder's lock, or -1.
int lockOn(const std::filesystem::path& folder) {
    const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0)
        return descriptor;
    close(descriptor);
    return -1;
}

} // namespace

PrivateFolder::PrivateFolder() {
    std::string path = std::filesystem::temp_directory_path() / (namePrefix() + "XXXXXX");
    if (mkdtemp(path.data()) == nullptr)
        throw Error(fmt::format("cannot make the folder {}: {}", path, std::strerror(errno)));
    _path = path;
    _lock = lockOn(_path);
}

PrivateFolder::~PrivateFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(_path, ignored);
    close(_lock);
}

void PrivateFolder::removeAbandoned() {
    const std::string prefix = namePrefix();
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(std::filesystem::temp_directory_path(), ignored)) {
        // An empty one may be so new that its process has yet to lock it.
        struct stat status{};
        if (!entry.path().filename().string().starts_with(prefix) || lstat(entry.path().c_str(), &status) != 0 ||
            status.st_uid != getuid() || std::filesystem::is_empty(entry, ignored))
            continue;
        if (const int lock = lockOn(entry); lock >= 0) {
            std::filesystem::remove_all(entry, ignored);
            close(lock);
        }
    }
}

} // namespace jcl::system
