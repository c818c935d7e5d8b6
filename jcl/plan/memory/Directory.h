#pragma once

#include <jcl/plan/geometry/Names.h>
#include <jcl/plan/geometry/RangeMap.h>

#include <vector>

namespace jcl::plan {

/// What repeats all over a buffer from its first byte on, of which some bytes count.
using FillPattern = std::shared_ptr<const std::string>;

/// The pattern is not empty.
FillPattern fillPatternOf(const std::string& pattern);

/// For each byte of one buffer, which windows will hold its latest value once the plan so far has run.
class Directory {
public:
    struct Entry {
        std::vector<WindowId> holders; ///< Sorted. None if the bytes are spoiled, or only a filling so far.
        FailurePointer spoiled = {};
        TaskId writer = {};           ///< The last one; forgotten some time after it has ended.
        WindowId origin = {};         ///< Where they were written. It may hold them no longer.
        FillPattern fillPattern = {}; ///< If there is one, any window can make its own copy.

        [[nodiscard]] bool heldBy(WindowId window) const;
        bool operator==(const Entry&) const = default;
    };

    /// `fillPattern` is empty unless the contents are one.
    Directory(WindowId host, const std::string& fillPattern);

    /// Calls `visitor(Interval, const Entry&)` for each run of the bytes.
    template <class Visitor> void visit(Interval bytes, Visitor visitor) const { _entries.visit(bytes, visitor); }

    /// False only if none of the buffer's bytes, which are those, is a filling.
    [[nodiscard]] bool mayHaveFill(Interval all) const;

private:
    friend class Mover;
    friend class WindowTable;

    /// The window becomes the only holder. Tasks before `oldest` have ended.
    void written(Interval bytes, WindowId window, TaskId writer, TaskId oldest);

    /// No window holds the bytes any more, but each can make them.
    void filled(Interval bytes, const FillPattern& fillPattern, TaskId writer, TaskId oldest);

    /// Whatever was known of the bytes gives way to this.
    void reset(Interval bytes, const Entry& entry);

    /// Bytes that a loss has spoiled stay so for good.
    void makeFailuresFinal();

    /// The window becomes a holder too.
    void copied(Interval bytes, WindowId window);

    /// The window is no holder any more. Bytes that it alone held are spoiled.
    void lost(Interval bytes, WindowId window, const FailurePointer& failure);

    /// All other holders and any filling are forgotten, where the window is one.
    void keepOnly(Interval bytes, WindowId window);

    /// Spoils the bytes, except those that a task after `writer` has written.
    void spoil(Interval bytes, TaskId writer, const FailurePointer& failure);

    void forgetWriters(TaskId oldest);

    RangeMap<Entry> _entries;
    mutable bool _mayHaveFill = true;
};

} // namespace jcl::plan
