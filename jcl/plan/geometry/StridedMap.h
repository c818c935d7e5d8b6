#pragma once

#include <jcl/plan/geometry/RangeMap.h>
#include <jcl/protocol/Strided.h>

#include <vector>

namespace jcl::plan {

/// A map from every byte offset to a value, in which some columns of a matrix cost no more than some rows.
///
/// It starts as a plain `RangeMap`. Once many rows are changed at a time it *folds*: it sees the offsets as a matrix
/// with their pitch, and maps ranges of rows to maps of the columns.
template <class Value> class StridedMap {
public:
    using Interval = protocol::Interval;
    using Strided = protocol::Strided;

    explicit StridedMap(const Value& initial = {}) : _plain(initial) {}

    /// Calls `visitor(Interval, const Value&)` for the runs within `range`, in order. This visits each row of a column.
    template <class Visitor> void visitInOrder(Interval range, Visitor visitor) const {
        if (_pitch == 0)
            return _plain.visit(range, visitor);
        protocol::visitRectangles(range, _pitch, [&](const protocol::Rectangle& area) {
            _rows.visit(area.rows, [&](Interval rows, const Columns& columns) {
                const auto visitRows = [&](Interval some) {
                    columns.visit(area.columns, [&](Interval run, const Value& value) {
                        visitor(protocol::Rectangle{some, run}.bytes(_pitch).hull(), value);
                    });
                };
                const std::uint64_t step = columns.runs() == 1 ? rows.size() : 1;
                for (std::uint64_t row = rows.begin; row < rows.end; row += step)
                    visitRows({row, row + step});
            });
        });
    }

    /// Calls `visitor(const Strided&, const Value&)` for disjoint pieces that make up the bytes.
    template <class Visitor> void visit(const Strided& bytes, Visitor visitor) const {
        if (_pitch != 0 && (bytes.isPlain() || bytes.pitch == _pitch)) {
            protocol::visitRectangles(bytes, _pitch, [&](const protocol::Rectangle& area) {
                _rows.visit(area.rows, [&](Interval rows, const Columns& columns) {
                    columns.visit(area.columns, [&](Interval run, const Value& value) {
                        visitor(protocol::Rectangle{rows, run}.bytes(_pitch), value);
                    });
                });
            });
        } else if (bytes.isPlain()) {
            _plain.visit(bytes.row(0), [&](Interval run, const Value& value) { visitor(Strided(run), value); });
        } else {
            visitInOrder(bytes.hull(), [&](Interval run, const Value& value) {
                bytes.visitWithin(run, [&](const Strided& piece) { visitor(piece, value); });
            });
        }
    }

    /// Calls `change(Value&)` for the values of the bytes.
    template <class Change> void update(const Strided& bytes, Change change) {
        constexpr std::uint64_t fewRows = 8;
        if (bytes.pitch != _pitch && bytes.count > fewRows && bytes.count > _plain.runs() + _rows.runs())
            fold(bytes.pitch);
        if (!bytes.isPlain() && bytes.pitch == _pitch)
            return updateFolded(bytes, change);
        for (std::uint64_t row = 0; row < bytes.count; ++row) {
            if (_pitch == 0)
                _plain.update(bytes.row(row), [&](Interval, Value& value) { change(value); });
            else
                updateFolded(bytes.row(row), change);
        }
    }

    /// Applies `simplify(Value&)` to everything, but so seldom that the cost for each call is constant.
    template <class Simplify> void tidy(Simplify simplify) {
        if (_pitch == 0)
            return _plain.tidy(simplify);
        if (_callsToSkip-- > 0)
            return;
        _callsToSkip = 16;
        _rows.update(all, [&](Interval, Columns& columns) {
            columns.update(all, [&](Interval, Value& value) { simplify(value); });
            _callsToSkip += columns.runs();
        });
    }

private:
    using Columns = RangeMap<Value>; // the last run reaches beyond the pitch, so that equal rows compare equal
    static constexpr Interval all{0, UINT64_MAX};

    template <class Change> void updateFolded(const Strided& bytes, Change& change) {
        protocol::visitRectangles(bytes, _pitch, [&](const protocol::Rectangle& area) {
            const Interval some{area.columns.begin, area.columns.end == _pitch ? all.end : area.columns.end};
            _rows.update(area.rows, [&](Interval, Columns& columns) {
                columns.update(some, [&](Interval, Value& value) { change(value); });
            });
        });
    }

    void fold(std::uint64_t pitch) {
        std::vector<std::pair<Interval, Value>> runs;
        visitInOrder({0, all.end / 2}, [&](Interval run, const Value& value) { runs.emplace_back(run, value); });
        _pitch = pitch;
        _plain = Columns(runs.back().second);
        _rows = RangeMap<Columns>(_plain);
        runs.pop_back();
        for (const auto& run : runs) {
            const auto assign = [&](Value& value) { value = run.second; };
            updateFolded(run.first, assign);
        }
    }

    std::uint64_t _pitch = 0; // 0 until it folds
    Columns _plain;
    RangeMap<Columns> _rows = RangeMap<Columns>(Columns());
    std::size_t _callsToSkip = 0;
};

} // namespace jcl::plan
