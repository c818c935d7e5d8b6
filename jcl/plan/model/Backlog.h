#pragma once

#include <jcl/plan/geometry/Names.h>

#include <deque>

namespace jcl::plan {

/// The launches that one client has given one device and that have not ended, and when they should.
class Backlog {
public:
    /// `seconds` is 0 if unknown.
    void add(InstructionId id, double seconds, double now);

    /// Returns false if it is none of them.
    bool remove(InstructionId id, double now);

    [[nodiscard]] std::size_t launches() const { return _launches.size(); }
    [[nodiscard]] bool hasUnknown() const { return _unknown > 0; }

    /// That all were expected to take.
    [[nodiscard]] double seconds() const { return _launches.empty() ? 0 : _launches.back().end - _start; }

    /// The seconds until all up to `last` should have ended, if each takes `stretch` times as long as it would alone.
    [[nodiscard]] double wait(double now, double stretch = 1, InstructionId last = {UINT64_MAX}) const;

private:
    struct Entry {
        InstructionId id;
        double seconds;
        double end; // `_start`, and the seconds of all up to this one
    };

    std::deque<Entry> _launches; // by id
    std::size_t _unknown = 0;
    double _start = 0;
    double _since = 0; // when the first could begin
};

} // namespace jcl::plan
