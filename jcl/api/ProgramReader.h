#pragma once

#include <jcl/protocol/ProgramSource.h>
#include <jcl/source/Preprocessor.h>

#include <memory>
#include <mutex>

namespace jcl::engine {
class Engine;
}

namespace jcl::detail {

/// A program as some devices read it.
struct Readings {
    /// Each text begins below the last line of the one before, so that one map serves for all.
    protocol::ProgramSource::Unit unit;
    source::LineMap lines;
    std::string warnings = {};
};

/// Of the readings that have not failed.
std::vector<std::string> textsOf(const protocol::ProgramSource::Unit& unit);

/// Preprocesses programs for the devices of one grid, and keeps the macros that it has asked them for. Thread-safe.
class ProgramReader {
public:
    using Read = std::function<source::Preprocessed(const source::MacroLookup&)>;

    /// Calls `read` once for each set of answers among the devices, or with none given among those that are present.
    /// There is always a reading. One device that cannot answer gives its reason when it builds.
    Readings read(engine::Engine& engine, const std::vector<protocol::DeviceId>& devices, const std::string& options,
                  const Read& read);

private:
    class Pass;

    std::mutex _mutex;
    std::map<std::pair<protocol::DeviceId, std::string>, protocol::Macros> _known; // by device and options
};

/// Makes it fail if it has a variable that outlasts a launch: each device would have its own, and lose it with a
/// worker.
source::Preprocessed withoutLastingVariables(source::Preprocessed program);

/// Gives it its id and its traits.
std::shared_ptr<const protocol::ProgramSource> finished(protocol::ProgramSource source);

} // namespace jcl::detail
