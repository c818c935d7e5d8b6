#include <jcl/data/InputFile.h>

#include <jcl/Error.h>
#include <jcl/system/FileMemory.h>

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

std::shared_ptr<std::byte> InputFile::map(std::size_t offset, std::size_t count) const {
    try {
        return system::mapFile(_descriptor, offset, count, false);
    } catch (const Error& error) {
        fail(error.what());
    }
}

Array InputFile::array(const Layout& layout, std::size_t offset, bool mayMap) const {
    constexpr std::size_t leastMapped = 64 << 20;
    if (mayMap && layout.bytes() >= leastMapped && offset % typeSize(layout.type) == 0)
        return {layout, map(offset, layout.bytes())};
    Array array(layout);
    read(array.bytes(), offset);
    return array;
}

void InputFile::fail(const std::string& cause) const {
    throw FileError(_path + ": " + cause);
}

} // namespace jcl::data
