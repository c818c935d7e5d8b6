#pragma once

#include <jcl/protocol/Ids.h>

#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace jcl::protocol {

/// What can be told of a program from its words alone. Each is true in case of doubt.
struct SourceTraits {
    bool prints = false;          ///< It may call printf.
    std::uint64_t alignment = 16; ///< That of the widest vector type that it names.
    bool keepsState = false;      ///< It has a variable that outlasts a launch.
    /// The functions whose results may depend on the order in which work-items reach an atomic. An empty name
    /// stands for all.
    std::set<std::string, std::less<>> orderDependent = {};
};

/// A program's text after preprocessing, for the devices that read it alike.
struct Reading {
    std::string text;
    /// It is for a device that has all the macros of one of these, each a text from `linesOf`. With none, it is for
    /// all.
    std::vector<std::string> conditions = {};
    bool failed = false; ///< The text is then the log of the build.

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & text & conditions & failed;
    }
};

/// A program that needs no file and no macro of the client's.
struct ProgramSource {
    static constexpr std::size_t maxBytes = std::size_t{16} << 20; ///< Of its files, and of the text for one device.

    /// From `Built` to `Linked` they are the OpenCL driver's: nothing is rewritten, and their kernels run whole.
    /// Its binaries store these values.
    enum class Form : std::uint8_t {
        Splittable,
        Built,
        Compiled, ///< Only to see whether it compiles.
        Library,  ///< Only to see whether its units link.
        Linked,
        MacroQuery ///< No program: the text names macros, and the log of its build gives them as `linesOf` does.
    };

    /// What the compiler takes at once. A device gets the first reading that is for it.
    struct Unit {
        std::vector<Reading> readings;
        std::string options; ///< Without those for the preprocessor.

        template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
            archive & readings & options;
        }
    };

    /// One text for all devices. It has no id yet.
    static ProgramSource of(std::string text, std::string options = {}, Form form = Form::Splittable) {
        return {.form = form, .units = {{{{std::move(text)}}, std::move(options)}}};
    }

    ProgramId id = {};
    Form form = Form::Splittable;
    std::vector<Unit> units = {}; ///< Only a library or a linked program has more than one.
    std::string linkOptions = {};
    SourceTraits traits = {}; ///< For the planner. They do not travel.

    /// Of all readings.
    [[nodiscard]] std::size_t textBytes() const;
    [[nodiscard]] bool asWritten() const { return form != Form::Splittable; }

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & id & units & linkOptions;
        archive.enumeration(form, Form::MacroQuery);
    }
};

/// A hash of all that travels. It names the program's history.
ProgramId idOf(const ProgramSource& source);

} // namespace jcl::protocol
