#pragma once

#include <jcl/plan/geometry/Names.h>
#include <jcl/plan/geometry/StridedMap.h>

#include <vector>

namespace jcl::plan {

/// The pattern of a fill, aligned as if it repeated from the buffer's first byte on.
using FillPattern = std::shared_ptr<const std::string>;

/// `pattern` must not be empty.
FillPattern fillPatternOf(const std::string& pattern);

/// Records, for each byte of one buffer, which windows will hold its latest value once the plan so far has run.
class Directory {
public:
    struct Entry {
        protocol::PooledVector<WindowId>
            holders; ///< Sorted. Empty if spoiled, or filled and not yet written to any window.
        FailurePointer spoiled = {};
        TaskId writer = {};           ///< The last writer; forgotten some time after it has ended.
        WindowId origin = {};         ///< The window in which the bytes were written. It may no longer hold them.
        FillPattern fillPattern = {}; ///< If set, any window can produce the bytes without a transfer.

        [[nodiscard]] bool heldBy(WindowId window) const;
        bool operator==(const Entry&) const = default;
    };

    /// `fillPattern` is empty unless the buffer's initial contents repeat it.
    Directory(WindowId host, const std::string& fillPattern);

    /// Calls `visitor(const Strided&, const Entry&)` for each piece of the bytes.
    template <class Visitor> void visit(const Strided& bytes, Visitor visitor) const { _entries.visit(bytes, visitor); }
    /// Calls `visitor(Interval, const Entry&)` for each run of the bytes, which for columns takes far longer.
    template <class Visitor> void visitInOrder(Interval bytes, Visitor visitor) const {
        _entries.visitInOrder(bytes, visitor);
    }

    /// Changes whenever the buffer's contents may.
    [[nodiscard]] std::uint64_t version() const { return _version; }

    /// False only if no byte has a fill pattern. `all` must be the whole buffer.
    [[nodiscard]] bool mayHaveFill(Interval all) const;

private:
    friend class Mover;
    friend class WindowTable;

    /// The window becomes the only holder. Tasks before `oldest` have ended.
    void written(const Strided& bytes, WindowId window, TaskId writer, TaskId oldest);

    /// No window holds the bytes any more, but any window can produce them from the pattern.
    void filled(const Strided& bytes, const FillPattern& fillPattern, TaskId writer, TaskId oldest);

    /// Like `written`, for bytes that have not changed, so the other holders stay.
    void vouch(Interval bytes, WindowId window, TaskId writer);

    /// Replaces the bytes' entries with `entry`.
    void reset(Interval bytes, const Entry& entry);

    /// Marks the bytes that a loss has spoiled as no longer recoverable.
    void makeFailuresFinal();

    /// The window becomes a holder too.
    void copied(const Strided& bytes, WindowId window);

    /// The window is no holder any more. Bytes that it alone held are spoiled.
    void lost(const Strided& bytes, WindowId window, const FailurePointer& failure);

    /// Where the window holds the bytes, forgets all other holders and any fill pattern.
    void keepOnly(Interval bytes, WindowId window);

    /// Spoils the bytes, except those that a task after `writer` has written.
    void spoil(const Strided& bytes, TaskId writer, const FailurePointer& failure);

    void forgetWriters(TaskId oldest);

    StridedMap<Entry> _entries;
    std::uint64_t _version = 0;
    mutable bool _mayHaveFill = true;
};

} // namespace jcl::plan
