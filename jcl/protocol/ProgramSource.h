#pragma once

#include <jcl/protocol/Ids.h>
#include <jcl/protocol/Merging.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

namespace jcl::protocol {

/// What a program's tokens alone tell about it. A flag is true unless the tokens rule it out.
struct SourceTraits {
    bool prints = false;          ///< It may call printf.
    std::uint64_t alignment = 16; ///< The alignment of the widest vector type that it names.
    bool keepsState = false;      ///< It has a variable that outlasts a launch.
    /// The functions whose results may depend on the order in which work-items reach an atomic. An empty name
    /// stands for all.
    std::set<std::string, std::less<>> orderDependent = {};
};

/// A program's text as preprocessed for some devices. Devices whose macros give the same text share one reading.
struct Reading {
    std::string text;
    /// The reading is for a device whose macros match one of these texts from `linesOf`. With none, it is for all.
    std::vector<std::string> conditions = {};
    bool failed = false; ///< Preprocessing failed, and `text` is the build's log.

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & text & conditions & failed;
    }
};

/// A preprocessed program, as it is sent to executors. It needs no file and no macro from the client.
struct ProgramSource {
    static constexpr std::size_t maxBytes = std::size_t{16} << 20; ///< The limit on its files, and on one reading.

    /// The forms from `Built` to `Linked` are the OpenCL driver's, whose kernels run whole.
    /// The driver's binaries store these values.
    enum class Form : std::uint8_t {
        Splittable,
        Built,
        Compiled, ///< Only to see whether it compiles.
        Library,  ///< Only to see whether its units link.
        Linked,
        MacroQuery, ///< Not a program: the text names macros, and the build's log gives them as `linesOf` does.
        Merging     ///< The kernels of kernels/merge.cl for `element`. It has no text.
    };

    /// One translation unit. A device builds the first reading whose conditions it meets.
    struct Unit {
        std::vector<Reading> readings;
        std::string options; ///< Without those for the preprocessor.

        template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
            archive & readings & options;
        }
    };

    /// A program with one text for all devices. It has no id yet.
    static ProgramSource of(std::string text, std::string options = {}, Form form = Form::Splittable) {
        return {.form = form, .units = {{{{std::move(text)}}, std::move(options)}}};
    }

    ProgramId id = {};
    Form form = Form::Splittable;
    std::vector<Unit> units = {}; ///< Only a library or a linked program has more than one.
    std::string linkOptions = {};
    bool maySplit = false;   ///< A build for splitting may follow this one, whose form is `Built`.
    ProgramId original = {}; ///< If set, the driver's program of which this is the build for splitting.
    MergedElement element = {};
    SourceTraits traits = {}; ///< For the planner. Not sent.

    /// How a device that was absent when the program was preprocessed comes to share one of its readings.
    struct LateReading {
        std::vector<DeviceId> served; ///< The devices that need none.
        /// Adds the device's conditions to the readings that have its text. It waits for the device's macros.
        std::function<void(DeviceId, std::vector<Unit>&)> extend;
    };
    std::shared_ptr<const LateReading> late = {}; ///< For the engine, and may be null. Not sent.

    [[nodiscard]] std::size_t textBytes() const;
    [[nodiscard]] bool asWritten() const { return form != Form::Splittable; }
    [[nodiscard]] bool hasOriginal() const { return original != ProgramId(); }

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & id & units & linkOptions & maySplit & original & element;
        archive.enumeration(form, Form::Merging);
    }
};

/// A hash of all the fields that are sent. It also names the program's history.
ProgramId idOf(const ProgramSource& source);

} // namespace jcl::protocol
