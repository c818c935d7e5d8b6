#pragma once

#include <jcl/Error.h>
#include <jcl/protocol/Bytes.h>

#include <CL/cl.h>

#include <algorithm>
#include <array>
#include <span>
#include <string_view>
#include <utility>

namespace jcl::icd {

// What all entry points share. Each is an ordinary function that throws, and `Entry` adapts it to OpenCL's conventions.

/// An exception that makes an OpenCL call fail with this error code.
struct StatusError {
    cl_int code;
};

inline void require(bool condition, cl_int code) {
    if (!condition)
        throw StatusError{code};
}

/// The code for the exception that is being handled. Prints its cause on standard error, unless it is a `StatusError`.
cl_int currentCode() noexcept;

/// From now on, calls fail in a forked child, which has none of the driver's threads and connections.
void refuseChildren();
void requireOwnProcess();

template <auto function> struct Entry;

/// For an entry point that returns only its status.
template <class... Parameters, void (*function)(Parameters...)> struct Entry<function> {
    static cl_int CL_API_CALL call(Parameters... arguments) noexcept {
        try {
            requireOwnProcess();
            function(arguments...);
            return CL_SUCCESS;
        } catch (...) {
            return currentCode();
        }
    }
};

/// For an entry point that returns a handle or a pointer, and leaves its status in a last parameter.
template <class Result, class... Parameters, Result* (*function)(Parameters...)> struct Entry<function> {
    static Result* CL_API_CALL call(Parameters... arguments, cl_int* status) noexcept {
        cl_int unwanted = 0;
        cl_int& code = status != nullptr ? *status : unwanted;
        try {
            requireOwnProcess();
            Result* result = function(arguments...);
            code = CL_SUCCESS;
            return result;
        } catch (...) {
            code = currentCode();
            return nullptr;
        }
    }
};

template <auto function> inline constexpr auto entry = &Entry<function>::call;

/// Copies the answer to a query out, as every clGet...Info does.
void reply(std::string_view answer, std::size_t room, void* value, std::size_t* size);

/// Makes a clGet...Info function from `answer(handle, others...)`, which returns the bytes.
template <auto answer> struct Query;
template <class... Parameters, std::string (*answer)(Parameters...)> struct Query<answer> {
    static void call(Parameters... arguments, std::size_t room, void* value, std::size_t* size) {
        reply(answer(arguments...), room, value, size);
    }
};
template <auto answer> inline constexpr auto query = entry<&Query<answer>::call>;

using protocol::packed;

/// The text with its null terminator, as a query returns it.
inline std::string packedText(std::string_view text) {
    return std::string(text) + '\0';
}

/// The list as a span. Fails with `code` unless both or neither of the pointer and the count are given.
template <class T> std::span<T> listOf(T* items, cl_uint count, cl_int code) {
    require((items == nullptr) == (count == 0), code);
    return {items, count};
}

/// Copies a list out, as clGetDeviceIDs does: as much as there is room for.
template <class T> void replyList(const std::vector<T>& all, cl_uint room, T* items, cl_uint* count) {
    if (items != nullptr)
        std::copy_n(all.begin(), std::min<std::size_t>(room, all.size()), items);
    if (count != nullptr)
        *count = all.size();
}

/// An OpenCL property list: names and values that end in 0. The list may be null.
template <class T> class PropertyList {
public:
    /// Fails with `code` for a name that is not `known`, or that comes twice.
    PropertyList(const T* list, std::initializer_list<T> known, cl_int code) {
        for (; list != nullptr && *list != 0; list += 2) {
            require(std::ranges::count(known, *list) != 0 && find(*list) == nullptr, code);
            _words.insert(_words.end(), list, list + 2);
        }
        if (list != nullptr)
            _words.push_back(0);
    }

    [[nodiscard]] T get(T name, T fallback) const {
        const T* value = find(name);
        return value != nullptr ? *value : fallback;
    }
    [[nodiscard]] std::string bytes() const { return packed(_words); }

private:
    [[nodiscard]] const T* find(T name) const {
        for (std::size_t i = 0; i + 1 < _words.size(); i += 2) {
            if (_words[i] == name)
                return &_words[i + 1];
        }
        return nullptr;
    }

    std::vector<T> _words;
};

} // namespace jcl::icd
