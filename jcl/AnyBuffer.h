#pragma once

#include <jcl/Archive.h>
#include <jcl/ElementType.h>
#include <jcl/Export.h>
#include <jcl/Future.h>

#include <cstddef>
#include <memory>
#include <span>
#include <string>

namespace jcl {

/// A buffer whose element type is known only at run time. Most code uses `Buffer<T>` instead.
///
/// Copies of the handle name the same data. A buffer binds to the first grid that uses it and keeps that grid alive.
/// Reads, writes, fills and copies are ordered after the jobs submitted so far.
class JCL_API AnyBuffer {
public:
    /// An empty handle, to load from an archive.
    AnyBuffer() = default;

    /// `count` elements, all zeros. If this process is short of memory, their home is a temporary file.
    AnyBuffer(ElementType type, std::size_t count);

    /// Uses the caller's memory with no copy. The caller must leave the memory alone from any job, fill, copy or
    /// collective on it until `sync()` or the last handle's destructor returns; both copy the results into it. No other
    /// buffer may borrow the memory while a job writes it.
    static AnyBuffer borrowBytes(ElementType type, std::span<std::byte> memory);

    /// Borrows memory that jobs may only read.
    static AnyBuffer borrowBytes(ElementType type, std::span<const std::byte> memory);

    /// Takes over `bytes` of memory, which nothing else may change from now on.
    static AnyBuffer adoptBytes(ElementType type, std::shared_ptr<std::byte> memory, std::size_t bytes);

    /// Takes over memory that jobs may only read.
    static AnyBuffer adoptBytes(ElementType type, const std::shared_ptr<const std::byte>& memory, std::size_t bytes);

    /// A buffer whose home is a file, of any size: a .npy file, or else raw elements. The file is borrowed, as memory
    /// is by `borrowBytes`: jobs change it in place, and it has their results once `sync()` or the last handle's
    /// destructor returns. If it is write-protected, jobs may only read it. Throws FileError.
    static AnyBuffer mapFile(ElementType type, const std::string& path);

    /// The same, but a file that does not exist is made, of `count` zeros. One that does must have that many elements.
    static AnyBuffer mapFile(ElementType type, const std::string& path, std::size_t count);

    /// The type of an element.
    [[nodiscard]] ElementType elementType() const;

    /// The number of elements.
    [[nodiscard]] std::size_t size() const;

    /// Fills `destination` from byte `offset` on. Waits for the jobs that write those bytes.
    void readBytes(std::span<std::byte> destination, std::size_t offset = 0) const;

    /// Replaces the bytes from `offset` on. Jobs submitted earlier see the old bytes.
    void writeBytes(std::span<const std::byte> source, std::size_t offset = 0);

    /// Sets `count` elements from element `offset` on to `element`, the bytes of one element, without waiting. Each
    /// device fills its own copy, unless only a part is filled before the buffer is bound. Jobs submitted earlier see
    /// the old values.
    void fillBytes(std::span<const std::byte> element, std::size_t offset, std::size_t count);

    /// Waits for the jobs that write the buffer, and fetches the results. Borrowed memory is then the caller's again.
    void sync() const;

    /// Begins to fetch `size` bytes from `offset` on, so that reading them need not wait once the future has ended. For
    /// all of a buffer, that is a `sync()` which does not wait.
    [[nodiscard]] Future fetchBytes(std::size_t offset, std::size_t size) const;

    /// Whether both handles name the same data.
    bool operator==(const AnyBuffer& other) const { return _state == other._state; }

    /// Saves to, or loads from, any Boost archive, with the current contents.
    template <class Boost> void serialize(Boost& archive, unsigned /*version*/) {
        detail::BoostArchive<Boost> adapted(archive);
        transfer(adapted);
    }

protected:
    /// Throws unless the elements are of that type.
    void expect(ElementType type) const;

    /// The size of `count` elements in bytes. Throws if the size overflows.
    [[nodiscard]] std::size_t bytesOf(std::size_t count) const;

private:
    friend detail::Internals;
    class State;
    void transfer(detail::Archive& archive);

    std::shared_ptr<State> _state;
};

} // namespace jcl
