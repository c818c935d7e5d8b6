#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace jcl::protocol {

/// A driver's answers to OpenCL's queries about one object, byte for byte.
struct Properties {
    struct Entry {
        std::uint64_t query = 0;
        std::string answer;

        template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & query & answer; }
    };

    /// Null if the driver gave none.
    [[nodiscard]] const std::string* find(std::uint64_t query) const {
        const auto found = std::ranges::find(entries, query, &Entry::query);
        return found == entries.end() ? nullptr : &found->answer;
    }

    /// The key of the list of image formats for those `cl_mem_flags` and that `cl_mem_object_type`.
    static constexpr std::uint64_t formatQuery(std::uint64_t flags, std::uint64_t type) { return (flags << 32) | type; }

    std::vector<Entry> entries;

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & entries; }
};

} // namespace jcl::protocol
