#pragma once

#include <jcl/protocol/ProgramSource.h>
#include <jcl/source/Preprocessor.h>

#include <memory>
#include <mutex>
#include <span>

namespace jcl::engine {
class Engine;
}

namespace jcl::detail {

/// A program's readings for some devices.
struct Readings {
    /// Each text is padded to begin after the last line of the previous text, so that one line map serves all.
    protocol::ProgramSource::Unit unit;
    source::LineMap lines;
    std::string warnings = {};
    std::vector<protocol::DeviceId> devices = {}; ///< Those that were asked, and not left out.
};

std::vector<std::string> textsOf(const protocol::ProgramSource::Unit& unit);

/// Adds the conditions of the readings in `other` to those of the unit that have the same text.
void shareReadings(protocol::ProgramSource::Unit& unit, const protocol::ProgramSource::Unit& other);

/// Preprocesses programs for the devices of one grid, and keeps the macros that it has asked them for. Thread-safe.
class ProgramReader {
public:
    using Read = std::function<source::Preprocessed(const source::MacroLookup&)>;

    /// Calls `read` once for each distinct set of macros among `devices`, or among all present devices if that is
    /// empty. There is always a reading. A device that cannot report its macros gives the reason when it builds.
    /// Among all present devices, `hurries` leaves out those that are far slower to answer than the most powerful.
    /// A device that one of the `earlier` readings is for gets no new one.
    Readings read(engine::Engine& engine, const std::vector<protocol::DeviceId>& devices, const std::string& options,
                  const Read& read, bool hurries = false, std::span<const protocol::Reading> earlier = {});

private:
    class Pass;

    std::mutex _mutex;
    std::map<std::pair<protocol::DeviceId, std::string>, protocol::Macros> _known; // by device and options
};

/// Marks the program as failed if it has a variable that outlasts a launch: each device would have its own copy, which
/// would be lost with its worker.
source::Preprocessed withoutLastingVariables(source::Preprocessed program);

/// Sets the program's id and traits.
std::shared_ptr<const protocol::ProgramSource> finished(protocol::ProgramSource source);

} // namespace jcl::detail
