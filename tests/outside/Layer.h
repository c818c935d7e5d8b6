#pragma once

#include <CL/cl_layer.h>

#include <algorithm>
#include <span>
#include <vector>

namespace jcl::readback {

using Table = cl_icd_dispatch;

template <class Wrapper, auto Entry, class Result, class... Parameters>
void wrapEntry(Result (*&function)(Parameters...)) {
    function = [](Parameters... arguments) -> Result { return Wrapper::template call<Entry>(arguments...); };
}

/// Replaces each entry by `Wrapper::call<Entry>`, which takes the same parameters.
template <class Wrapper, auto... Entries> void wrap(Table& table) {
    (wrapEntry<Wrapper, Entries>(table.*Entries), ...);
}

/// Answers a query as OpenCL does.
template <class T> cl_int answer(const std::vector<T>& values, size_t room, void* value, size_t* written) {
    const size_t size = std::span(values).size_bytes();
    if (value != nullptr && room < size)
        return CL_INVALID_VALUE;
    if (value != nullptr)
        std::ranges::copy(values, static_cast<T*>(value));
    if (written != nullptr)
        *written = size;
    return CL_SUCCESS;
}

/// The answer to a query that gives a list; none if it fails.
template <class T, class Query, class Object> std::vector<T> ask(Query query, Object object, cl_uint name) {
    size_t size = 0;
    if (query(object, name, 0, nullptr, &size) != CL_SUCCESS)
        return {};
    std::vector<T> values(size / sizeof(T)); // NOLINT(bugprone-sizeof-expression)
    query(object, name, size, values.data(), nullptr);
    return values;
}

/// The program sees a platform's first device. Its contexts and programs also have the second, always as their last.
/// Commands that an extension's own functions enqueue bypass all layers, so they are not kept in order.
namespace hopping {
void install(Table& table);
}

/// A read that does not block is hashed within the first call that could tell the program of its end. Until then the
/// program must leave the memory alone. So the layer adds no command and no wait, either of which could hide a fault.
namespace recording {
void install(Table& table, const char* log);
}

} // namespace jcl::readback
