#pragma once

#include <jcl/data/Layout.h>

#include <cstddef>
#include <memory>
#include <span>

namespace jcl::data {

/// An array in this process's memory, aligned so that a local device can use it with no copy.
class JCL_API Array {
public:
    /// All zeros, in a temporary file if memory is short. Throws jcl::Error if this machine cannot hold it.
    explicit Array(Layout layout);
    /// Elements that must not be written, such as those of a mapped file.
    Array(Layout layout, std::shared_ptr<std::byte> readOnly);
    Array(Array&&) = default;
    Array& operator=(Array&&) = default;

    [[nodiscard]] const Layout& layout() const { return _layout; }

    /// The elements. Moving the array does not move them.
    [[nodiscard]] std::span<std::byte> bytes() { return {_memory.get(), _layout.bytes()}; }
    [[nodiscard]] std::span<const std::byte> bytes() const { return {_memory.get(), _layout.bytes()}; }

    /// Shares the ownership of the elements.
    [[nodiscard]] const std::shared_ptr<std::byte>& memory() const { return _memory; }
    [[nodiscard]] bool isReadOnly() const { return _isReadOnly; }

    /// The elements as `T`, which the caller matches to the layout's type.
    template <class T> [[nodiscard]] std::span<T> as() {
        return {reinterpret_cast<T*>(_memory.get()), _layout.bytes() / sizeof(T)};
    }

    /// Fills `values` with the elements from `first` on, converted from the layout's type. That many must exist.
    void read(std::span<double> values, std::size_t first = 0) const;

private:
    Layout _layout;
    std::shared_ptr<std::byte> _memory;
    bool _isReadOnly = false;
};

/// Throws jcl::Error, saying that `what` is too large, if `bytes` exceed this machine's memory and swap.
JCL_API void requireMemory(std::size_t bytes, const std::string& what);

} // namespace jcl::data
