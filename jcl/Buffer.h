#pragma once

#include <jcl/AnyBuffer.h>

#include <initializer_list>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace jcl {

/// An array of `T` that jobs read and write. Its data stays on the devices until it is read. See `AnyBuffer`.
template <class T> class Buffer : public AnyBuffer {
public:
    /// An empty handle, to load from an archive.
    Buffer() = default;

    /// `count` zeros.
    explicit Buffer(std::size_t count) : AnyBuffer(ElementType::of<T>(), count) {}

    /// A copy of a contiguous range.
    explicit Buffer(std::span<const T> values) : Buffer(values.size()) { write(values); }

    /// A copy of the listed values.
    Buffer(std::initializer_list<T> values) : Buffer(std::span<const T>(values.begin(), values.size())) {}

    /// The same data as `buffer`, whose elements must be of type `T`.
    explicit Buffer(AnyBuffer buffer) : AnyBuffer(std::move(buffer)) { expect(ElementType::of<T>()); }

    /// Uses the caller's memory with no copy; see `AnyBuffer::borrowBytes`. Jobs may only read memory that is const.
    template <class Range> static Buffer borrow(Range&& memory) {
        static_assert(std::ranges::borrowed_range<Range>, "the memory must outlive the buffer");
        if constexpr (std::is_constructible_v<std::span<T>, Range>)
            return Buffer(borrowBytes(ElementType::of<T>(), std::as_writable_bytes(std::span<T>(memory))));
        else
            return Buffer(borrowBytes(ElementType::of<T>(), std::as_bytes(std::span<const T>(memory))));
    }

    /// Borrows memory that is given as a pointer and a count in braces.
    static Buffer borrow(std::span<T> memory) {
        return Buffer(borrowBytes(ElementType::of<T>(), std::as_writable_bytes(memory)));
    }

    /// A buffer whose home is a file; see `AnyBuffer::mapFile`.
    static Buffer map(const std::string& path) { return Buffer(mapFile(ElementType::of<T>(), path)); }

    /// The same, but a file that does not exist is made, of `count` zeros.
    static Buffer map(const std::string& path, std::size_t count) {
        return Buffer(mapFile(ElementType::of<T>(), path, count));
    }

    /// All the elements, once the jobs that write them have finished.
    [[nodiscard]] std::vector<T> read() const {
        std::vector<T> values(size());
        read(values);
        return values;
    }

    /// Fills `destination` from element `offset` on.
    void read(std::span<T> destination, std::size_t offset = 0) const {
        readBytes(std::as_writable_bytes(destination), bytesOf(offset));
    }

    /// Replaces the elements from `offset` on.
    void write(std::span<const T> values, std::size_t offset = 0) {
        writeBytes(std::as_bytes(values), bytesOf(offset));
    }

    /// Replaces the elements from `offset` on with the listed values.
    void write(std::initializer_list<T> values, std::size_t offset = 0) {
        write(std::span<const T>(values.begin(), values.size()), offset);
    }

    /// Sets every element, without waiting.
    void fill(const T& value) { fill(value, 0, size()); }

    /// Sets `count` elements from `offset` on, without waiting.
    void fill(const T& value, std::size_t offset, std::size_t count) {
        fillBytes(std::as_bytes(std::span<const T, 1>(&value, 1)), offset, count);
    }

    /// Saves to, or loads from, any Boost archive, with the current contents.
    template <class Boost> void serialize(Boost& archive, unsigned version) {
        AnyBuffer any = *this;
        any.serialize(archive, version);
        if constexpr (Boost::is_loading::value)
            *this = any == AnyBuffer() ? Buffer() : Buffer(any);
    }
};

template <std::ranges::contiguous_range Range> Buffer(const Range&) -> Buffer<std::ranges::range_value_t<Range>>;

} // namespace jcl
