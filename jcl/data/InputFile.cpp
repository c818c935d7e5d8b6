#include <jcl/data/InputFile.h>

#include <jcl/Error.h>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

namespace jcl::data {

InputFile::InputFile(std::string path) : _path(std::move(path)) {
    struct stat status = {};
    if (::stat(_path.c_str(), &status) != 0)
        fail(std::strerror(errno));
    if (!S_ISREG(status.st_mode))
        fail(S_ISDIR(status.st_mode) ? "is a folder" : "is not a regular file");
    _size = static_cast<std::size_t>(status.st_size);
    _descriptor = ::open(_path.c_str(), O_RDONLY | O_CLOEXEC);
    if (_descriptor < 0)
        fail(std::strerror(errno));
}

InputFile::~InputFile() {
    ::close(_descriptor);
}

void InputFile::read(std::span<std::byte> destination, std::size_t offset) const {
    while (!destination.empty()) {
        const ssize_t count = ::pread(_descriptor, destination.data(), destination.size(), static_cast<off_t>(offset));
        if (count < 0)
            fail(std::strerror(errno));
        if (count == 0)
            fail("is truncated");
        destination = destination.subspan(static_cast<std::size_t>(count));
        offset += static_cast<std::size_t>(count);
    }
}

std::string InputFile::text(std::size_t offset, std::size_t count) const {
    if (offset > _size || count > _size - offset)
        fail("is truncated");
    std::string result(count, '\0');
    read(std::as_writable_bytes(std::span(result)), offset);
    return result;
}

void InputFile::fail(const std::string& cause) const {
    throw FileError(_path + ": " + cause);
}

} // namespace jcl::data
