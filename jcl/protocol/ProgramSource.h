#pragma once

#include <jcl/protocol/Ids.h>

#include <cstdint>
#include <string>

namespace jcl::protocol {

/// What can be told of a program from its words alone. Each is true in case of doubt.
struct SourceTraits {
    bool prints = false;          ///< It may call printf.
    std::uint64_t alignment = 16; ///< That of the widest vector type that it names.
};

/// A program as one text, with its includes in place.
struct ProgramSource {
    static constexpr std::size_t maxBytes = std::size_t{16} << 20;

    ProgramId id;
    std::string text;
    std::string options;
    SourceTraits traits; ///< For the planner. They do not travel.

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & id & text & options; }
};

} // namespace jcl::protocol
