// Buffers whose home is one of the user's files.

#include <jcl/api/BufferState.h>
#include <jcl/api/Values.h>
#include <jcl/data/Npy.h>
#include <jcl/data/PendingFile.h>
#include <jcl/system/FileMemory.h>

#include <fmt/core.h>

#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <sys/stat.h>
#include <unistd.h>

namespace jcl {
namespace {

bool isNamedNpy(const std::string& path) {
    return strcasecmp(std::filesystem::path(path).extension().c_str(), ".npy") == 0;
}

/// The bytes of the file that hold its elements.
protocol::Interval elementsIn(const data::InputFile& file, ElementType type) {
    if (!isNamedNpy(file.path())) {
        if (data::beginsLikeNpy(file))
            file.fail("is a .npy file, and no raw binary; rename it to end in .npy");
        return {0, file.size()};
    }
    const data::NpyContents contents = data::describeNpy(file);
    if (type.scalar != Scalar::Opaque && type.scalar != contents.layout.type)
        file.fail(fmt::format("holds {}, not {}", contents.layout.text(), detail::nameOf(type)));
    if (!contents.isNative)
        file.fail("cannot be mapped, since it is in Fortran order or has another machine's byte order");
    return {contents.offset, contents.offset + contents.layout.bytes()};
}

/// A write to a hole in a mapped file would raise SIGBUS if the disk were full.
void reserveBlocks(const data::InputFile& file, int descriptor) {
    constexpr off_t blockBytes = 512;
    struct stat status = {};
    fstat(descriptor, &status);
    if (const int error =
            status.st_blocks * blockBytes < status.st_size ? posix_fallocate(descriptor, 0, status.st_size) : 0)
        file.fail(std::strerror(error));
}

void createZeros(const std::string& path, ElementType type, std::size_t count) {
    data::PendingFile file(path);
    const data::Layout layout = data::Layout::of(type, count);
    const std::string header = isNamedNpy(path) ? data::npyHeader(layout) : "";
    file.append(std::as_bytes(std::span(header)));
    file.extendTo(header.size() + layout.bytes());
    file.commit();
}

} // namespace

AnyBuffer AnyBuffer::mapFile(ElementType type, const std::string& path) {
    const data::InputFile file(path);
    const protocol::Interval bytes = elementsIn(file, type);
    if (type.size == 0 || bytes.size() % type.size != 0)
        file.fail(fmt::format("its {} bytes are no whole number of elements of {}", bytes.size(), type.size));
    const int descriptor = open(path.c_str(), O_RDWR | O_CLOEXEC);
    if (descriptor < 0)
        return detail::Internals::wrap<AnyBuffer>(std::make_shared<State>(
            type, bytes.size(), file.map(bytes.begin, bytes.size()), State::Memory::BorrowedReadOnly));
    const std::shared_ptr<void> closing(nullptr, [descriptor](void*) { close(descriptor); });
    reserveBlocks(file, descriptor);
    return detail::Internals::wrap<AnyBuffer>(std::make_shared<State>(
        type, bytes.size(), system::mapFile(descriptor, bytes.begin, bytes.size(), true), State::Memory::Borrowed));
}

AnyBuffer AnyBuffer::mapFile(ElementType type, const std::string& path, std::size_t count) {
    if (::access(path.c_str(), F_OK) != 0)
        createZeros(path, type, count);
    AnyBuffer buffer = mapFile(type, path);
    if (buffer.size() != count)
        throw FileError(fmt::format("{}: exists already, and has {} elements, not {}", path, buffer.size(), count));
    return buffer;
}

} // namespace jcl
