#pragma once

#include <jcl/Error.h>
#include <jcl/data/DataFile.h>
#include <tests/support/TempFolder.h>

#include <gmock/gmock.h>

#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace jcl::test {

/// The message of the jcl::Error that `action` throws, or "no error".
template <class Action> std::string errorOf(const Action& action) {
    try {
        action();
    } catch (const Error& error) {
        return error.what();
    }
    return "no error";
}

inline std::string fixture(const std::string& name) {
    return JCL_SOURCE_DIR "/tests/cli/fixtures/" + name;
}

/// The names in a folder, hidden ones too.
inline std::set<std::string> namesIn(const std::filesystem::path& folder) {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(folder))
        names.insert(entry.path().filename());
    return names;
}

template <class T> std::vector<T> valuesOf(data::Array array) {
    return {array.as<T>().begin(), array.as<T>().end()};
}

template <class T> void saveValues(const std::string& path, const data::Shape& shape, const std::vector<T>& values) {
    data::save(path, {ElementType::of<T>().scalar, shape}, std::as_bytes(std::span(values)));
}

} // namespace jcl::test
