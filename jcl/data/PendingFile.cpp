#include <jcl/data/PendingFile.h>

#include <jcl/Error.h>

#include <fmt/core.h>

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

namespace jcl::data {
namespace {

/// False if `removeAbandoned` has found the file first. Most ranks of a replicated program get /dev/null instead.
bool lockNewFile(int descriptor) {
    const bool isTaken = ::flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    struct stat status = {};
    ::fstat(descriptor, &status);
    return !S_ISREG(status.st_mode) || (!isTaken && status.st_nlink > 0);
}

} // namespace

PendingFile::PendingFile(std::string path) : _path(std::move(path)) {
    struct stat old = {};
    const bool exists = ::stat(_path.c_str(), &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        fail(S_ISDIR(old.st_mode) ? "it is a folder" : "it is not a regular file");
    if (exists ? ::access(_path.c_str(), W_OK) != 0 : errno != ENOENT)
        fail(std::strerror(errno));

    std::error_code error;
    std::filesystem::path target = std::filesystem::absolute(_path, error);
    if (!error)
        target = std::filesystem::weakly_canonical(target, error);
    if (error)
        fail(error.message());
    _target = target;
    for (unsigned attempt = 0; _descriptor < 0; ++attempt) {
        _temporary = target.parent_path() / fmt::format(".jcl-{}-{}.tmp", ::getpid(), attempt);
        _descriptor = ::open(_temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (_descriptor < 0 && errno != EEXIST)
            fail(errno == ENOENT ? "its folder does not exist" : std::strerror(errno));
        if (_descriptor >= 0 && !lockNewFile(_descriptor))
            ::close(std::exchange(_descriptor, -1));
    }
    _lock = ::fcntl(_descriptor, F_DUPFD_CLOEXEC, 0);
    if (exists)
        ::fchmod(_descriptor, old.st_mode & 0777U);
}

PendingFile::~PendingFile() {
    if (_descriptor >= 0)
        ::close(_descriptor);
    if (!_temporary.empty())
        ::unlink(_temporary.c_str());
    ::close(_lock);
}

void PendingFile::append(std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
        const ssize_t count = ::write(_descriptor, bytes.data(), bytes.size());
        if (count < 0)
            fail(std::strerror(errno));
        bytes = bytes.subspan(static_cast<std::size_t>(count));
    }
}

void PendingFile::overwrite(std::size_t offset, std::span<const std::byte> bytes) {
    if (::pwrite(_descriptor, bytes.data(), bytes.size(), static_cast<off_t>(offset)) != std::ssize(bytes))
        fail(std::strerror(errno));
}

void PendingFile::extendTo(std::size_t size) {
    if (const int error = size > 0 ? ::posix_fallocate(_descriptor, 0, static_cast<off_t>(size)) : 0)
        fail(std::strerror(error));
}

void PendingFile::flush() {
    if (::fsync(_lock) != 0 && errno != EINVAL) // which means that it is on no disk
        fail(std::strerror(errno));
}

void PendingFile::close() {
    if (_descriptor >= 0 && ::close(std::exchange(_descriptor, -1)) != 0)
        fail(std::strerror(errno));
}

void PendingFile::commit() {
    close();
    if (::rename(_temporary.c_str(), _target.c_str()) != 0)
        fail(std::strerror(errno));
    _temporary.clear();
}

void PendingFile::removeAbandoned(const std::string& folder) {
    std::error_code unlisted;
    for (const std::filesystem::path& path : std::filesystem::directory_iterator(folder, unlisted)) {
        if (::fnmatch(".jcl-[0-9]*-[0-9]*.tmp", path.filename().c_str(), 0) != 0)
            continue;
        const int file = ::open(path.c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        if (::flock(file, LOCK_EX | LOCK_NB) == 0)
            ::unlink(path.c_str());
        ::close(file);
    }
}

void PendingFile::fail(const std::string& cause) const {
    throw FileError(fmt::format("cannot write {}: {}", _path, cause));
}

} // namespace jcl::data
