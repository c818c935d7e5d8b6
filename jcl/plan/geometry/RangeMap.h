#pragma once

#include <jcl/protocol/Interval.h>
#include <jcl/protocol/Pooled.h>

#include <iterator>

namespace jcl::plan {

/// A map from every byte offset to a value, stored as runs of equal values that are changed in place.
template <class Value> class RangeMap {
public:
    using Interval = protocol::Interval;

    explicit RangeMap(Value initial = {}) { _runs.emplace(0, std::move(initial)); }

    /// Calls `visitor(Interval, const Value&)` for each run within `range`, in order.
    template <class Visitor> void visit(Interval range, Visitor visitor) const {
        if (range.empty())
            return;
        for (auto run = std::prev(_runs.upper_bound(range.begin)); run != _runs.end() && run->first < range.end; ++run)
            visitor(Interval{run->first, endOf(run)}.intersection(range), run->second);
    }

    /// Calls `change(Interval, Value&)` for each run within `range`, in order.
    template <class Change> void update(Interval range, Change change) {
        if (range.empty())
            return;
        const auto first = split(range.begin);
        const auto last = range.end == UINT64_MAX ? _runs.end() : split(range.end);
        for (auto run = first; run != last; ++run)
            change(Interval{run->first, endOf(run)}, run->second);
        join(first == _runs.begin() ? first : std::prev(first), last == _runs.end() ? last : std::next(last));
    }

    /// Applies `simplify(Value&)` to everything, but only each time the number of runs has doubled.
    template <class Simplify> void tidy(Simplify simplify) {
        if (_runs.size() < _tidyAt)
            return;
        for (auto& run : _runs)
            simplify(run.second);
        join(_runs.begin(), _runs.end());
        _tidyAt = (2 * _runs.size()) + 16;
    }

    [[nodiscard]] std::size_t runs() const { return _runs.size(); }
    bool operator==(const RangeMap& other) const { return _runs == other._runs; }

private:
    using Runs = protocol::PooledMap<std::uint64_t, Value>; // by first byte; each ends where the next begins
    using Iterator = typename Runs::iterator;

    [[nodiscard]] std::uint64_t endOf(typename Runs::const_iterator run) const {
        return ++run == _runs.end() ? UINT64_MAX : run->first;
    }

    Iterator split(std::uint64_t at) {
        const auto next = _runs.upper_bound(at);
        const auto run = std::prev(next);
        return run->first == at ? run : _runs.emplace_hint(next, at, run->second);
    }

    void join(Iterator run, Iterator stop) {
        for (auto next = std::next(run); next != stop; next = std::next(run)) {
            if (next->second == run->second)
                _runs.erase(next);
            else
                run = next;
        }
    }

    Runs _runs;
    std::size_t _tidyAt = 16;
};

} // namespace jcl::plan
