#pragma once

#include <jcl/plan/geometry/Names.h>

#include <deque>

namespace jcl::plan {

/// This client's pending launches on one device, with the times at which they should end.
class Backlog {
public:
    /// `seconds` is 0 if unknown.
    void add(InstructionId id, double seconds, double now);

    /// Returns false if the launch is not in the backlog.
    bool remove(InstructionId id, double now);

    [[nodiscard]] std::size_t launches() const { return _launches.size(); }
    [[nodiscard]] bool hasUnknown() const { return _unknown > 0; }

    /// The sum of the launches' expected times.
    [[nodiscard]] double seconds() const { return _launches.empty() ? 0 : _launches.back().end - _start; }

    /// The seconds until the launches up to `last` should have ended, if each takes `stretch` times its prediction.
    [[nodiscard]] double wait(double now, double stretch = 1, InstructionId last = {UINT64_MAX}) const;

private:
    struct Entry {
        InstructionId id;
        double seconds;
        double end; // `_start` plus the seconds of all launches up to this one
    };

    std::deque<Entry> _launches; // by id
    std::size_t _unknown = 0;
    double _start = 0;
    double _since = 0; // when the first launch could begin
};

} // namespace jcl::plan
