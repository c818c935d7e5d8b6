#pragma once

#include <jcl/plan/Planner.h>

#include <unordered_map>

namespace jcl::engine {

/// Writes one grid's kernels, transfers and builds to a file in the Chrome trace format. The grids of a process that
/// name one file share it. Not thread-safe.
class Tracer {
public:
    /// Throws SettingsError if the file cannot be written.
    Tracer(const std::string& path, const plan::Planner& planner);

    /// Asks the executor to time the instruction, if it belongs in the trace.
    void issued(protocol::Instruction& instruction);
    /// `now` is by the grid's clock.
    void ended(const std::vector<protocol::Completion>& completions, double now);

private:
    class File;
    struct Open {
        protocol::DeviceId device;
        const char* category;
        std::string name;
        std::string detail; // the members of a JSON object
    };
    struct Lane {
        const char* category;
        double freeFrom = 0;
    };
    struct Row {
        std::uint64_t number = 0;
        protocol::DeviceClock clock = {};
        std::vector<Lane> lanes = {};
    };

    void write(const Open& open, const protocol::Completion& completion, double now);

    const std::shared_ptr<File> _file;
    const plan::Planner& _planner;
    const double _opened; // by the file's clock
    std::unordered_map<std::uint64_t, Open> _open;
    std::map<protocol::DeviceId, Row> _rows;
};

} // namespace jcl::engine
