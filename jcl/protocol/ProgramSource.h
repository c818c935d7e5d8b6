#pragma once

#include <jcl/protocol/Ids.h>

#include <cstdint>
#include <string>
#include <vector>

namespace jcl::protocol {

/// What can be told of a program from its words alone. Each is true in case of doubt.
struct SourceTraits {
    bool prints = false;          ///< It may call printf.
    std::uint64_t alignment = 16; ///< That of the widest vector type that it names.
};

/// A program as one text, with its includes in place.
struct ProgramSource {
    static constexpr std::size_t maxBytes = std::size_t{16} << 20;

    /// All but the first are the OpenCL driver's: they are built as written, and their kernels run whole.
    /// Its binaries store these values.
    enum class Form : std::uint8_t {
        Splittable,
        Built,
        Compiled, ///< Only to see whether it compiles.
        Library,  ///< Only to see whether its units link.
        Linked
    };

    /// A text to compile and link with others.
    struct Unit {
        std::string text;
        std::string options;

        template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & text & options; }
    };

    ProgramId id;
    std::string text;
    std::string options; ///< With units, the linker's.
    SourceTraits traits; ///< For the planner. They do not travel.
    Form form = Form::Splittable;
    std::vector<Unit> units = {}; ///< In the place of the text, for the last two forms.

    /// At most `maxBytes`.
    [[nodiscard]] std::size_t textBytes() const {
        std::size_t bytes = text.size();
        for (const Unit& unit : units)
            bytes += unit.text.size();
        return bytes;
    }
    [[nodiscard]] bool asWritten() const { return form != Form::Splittable; }

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & id & text & options & units;
        archive.enumeration(form, Form::Linked);
    }
};

} // namespace jcl::protocol
