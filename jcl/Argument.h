#pragma once

#include <jcl/AnyBuffer.h>
#include <jcl/ElementType.h>
#include <jcl/Operator.h>
#include <jcl/Pattern.h>

#include <memory>
#include <span>
#include <string>
#include <type_traits>

namespace jcl {

/// One argument of a job: a value, local memory, or a buffer and how the kernel accesses it. An immutable value.
class JCL_API Argument {
public:
    /// A number, vector or struct, copied now. An integer suits any integer parameter that can hold its value.
    template <class T>
        requires(std::is_trivially_copyable_v<T> && !std::ranges::borrowed_range<T>) // a span holds no data
    Argument(const T& value) : Argument(ElementType::of<T>(), std::as_bytes(std::span<const T, 1>(&value, 1))) {}

    /// A value whose type is known only at run time.
    Argument(ElementType type, std::span<const std::byte> value);

    /// A bare buffer, which the kernel may read and write anywhere. The job runs unsplit, unless jclc finds that its
    /// parts write different elements, or that their writes can be merged.
    Argument(const AnyBuffer& buffer);

private:
    friend detail::Internals;
    struct State;
    Argument() = default;

    std::shared_ptr<const State> _state;
};

/// The kernel reads these elements.
JCL_API Argument in(const AnyBuffer& buffer, const Pattern& pattern = {});

/// The kernel writes these elements. Those that it leaves alone keep their values.
JCL_API Argument out(const AnyBuffer& buffer, const Pattern& pattern = {});

/// The kernel reads and writes these elements.
JCL_API Argument inOut(const AnyBuffer& buffer, const Pattern& pattern = {});

/// The kernel writes every one of these elements before it reads it, so the old contents need not travel.
JCL_API Argument overwrite(const AnyBuffer& buffer, const Pattern& pattern = {});

/// A reduction object. Each device gets a private copy that holds the identity, which the kernel updates with `op`
/// alone. The combined copies replace the buffer's contents. No other argument of the job may name the buffer.
JCL_API Argument reduce(const AnyBuffer& buffer, Operator op);

/// A reduction object that is combined by the program's own `TYPE function(TYPE, TYPE)`, which must be associative and
/// commutative. `identity` is a value with the size and layout of `TYPE`.
JCL_API Argument reduce(const AnyBuffer& buffer, const std::string& function, const Argument& identity);

/// Like `reduce`, but the combined copies are combined with the buffer's contents too, so that jobs add up in one
/// buffer. `ArgMin` and `ArgMax` are refused, since the buffer keeps only their indices.
JCL_API Argument accumulate(const AnyBuffer& buffer, Operator op);

/// The same, with the program's own function.
JCL_API Argument accumulate(const AnyBuffer& buffer, const std::string& function, const Argument& identity);

/// Local memory for each work-group: `count` elements of `size` bytes.
JCL_API Argument localBytes(std::size_t count, std::size_t size = 1);

/// Local memory for each work-group: `count` elements of `T`.
template <class T> Argument local(std::size_t count) {
    return localBytes(count, sizeof(T));
}

/// A decimal number that takes its type from the kernel's signature, such as "1920" or "0.5". A vector's components
/// are separated by commas. A number that the type cannot hold is an error at `Grid::submit`.
JCL_API Argument literal(const std::string& text);

} // namespace jcl
