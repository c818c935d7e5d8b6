#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace jcl::protocol {

// Plain values as strings of their bytes.

template <class T> std::string packed(const T& value) {
    return {reinterpret_cast<const char*>(&value), sizeof(T)}; // NOLINT(bugprone-sizeof-expression): also handles
}

template <class T> std::string packed(const std::vector<T>& values) {
    return {reinterpret_cast<const char*>(values.data()), reinterpret_cast<const char*>(values.data() + values.size())};
}

/// Missing bytes are zeros.
template <class T> T unpacked(std::string_view bytes) {
    T value{};
    // NOLINTNEXTLINE(bugprone-sizeof-expression): also handles
    bytes.copy(reinterpret_cast<char*>(&value), sizeof(T));
    return value;
}

template <class T> std::vector<T> unpackedList(std::string_view bytes) {
    std::vector<T> values(bytes.size() / sizeof(T));
    bytes.copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T));
    return values;
}

} // namespace jcl::protocol
