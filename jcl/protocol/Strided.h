#pragma once

#include <jcl/protocol/Interval.h>

namespace jcl::protocol {

/// Rows of equal length at equal distances, such as some columns of a matrix. An interval is a single row.
struct Strided {
    std::uint64_t begin = 0;
    std::uint64_t length = 0; ///< Of one row.
    std::uint64_t pitch = 0;  ///< From one row to the next; more than `length`. 0 if there is one row.
    std::uint64_t count = 1;

    Strided() = default;
    Strided(Interval one) : begin(one.begin), length(one.size()) {}
    Strided(std::uint64_t first, std::uint64_t end) : Strided(Interval{first, end}) {}
    /// Rows that touch or overlap become one.
    Strided(Interval first, std::uint64_t distance, std::uint64_t rows) : Strided(rows > 0 ? first : Interval()) {
        if (rows > 1 && length > 0 && distance > length) {
            pitch = distance;
            count = rows;
        } else if (length > 0) {
            length += distance * (rows - 1);
        }
    }

    [[nodiscard]] bool empty() const { return length == 0; }
    [[nodiscard]] bool isPlain() const { return count == 1; }
    /// How many bytes it has, which is also its size when packed.
    [[nodiscard]] std::uint64_t size() const { return length * count; }
    [[nodiscard]] Interval row(std::uint64_t index) const {
        return {begin + (index * pitch), begin + (index * pitch) + length};
    }

    /// From its first byte to its last. Empty if the fields, which may come from the wire, make no sense.
    [[nodiscard]] Interval hull() const {
        std::uint64_t end = 0;
        const bool wrong = count == 0 || (count > 1 && pitch <= length) ||
                           __builtin_mul_overflow(count - 1, pitch, &end) || __builtin_add_overflow(end, begin, &end) ||
                           __builtin_add_overflow(end, length, &end);
        return wrong ? Interval() : Interval{begin, end};
    }

    /// The hull of some of its bytes, given by their places in its packed form. `packed` must not be empty.
    [[nodiscard]] Interval hullOf(Interval packed) const {
        const auto place = [this](std::uint64_t at) { return begin + (at / length * pitch) + (at % length); };
        return {place(packed.begin), place(packed.end - 1) + 1};
    }

    /// Calls `visitor(Strided)` for what lies within the bounds, in order: a part of a row, whole rows, and a part.
    template <class Visitor> void visitWithin(Interval bounds, Visitor visitor) const {
        bounds = bounds.intersection(hull());
        if (bounds.empty())
            return;
        if (isPlain())
            return visitor(Strided(bounds));
        std::uint64_t first = (bounds.begin - begin) / pitch;
        std::uint64_t end = ((bounds.end - 1 - begin) / pitch) + 1;
        const auto visitPart = [&](std::uint64_t index) {
            if (const Interval part = row(index).intersection(bounds); !part.empty())
                visitor(Strided(part));
        };
        if (!bounds.contains(row(first)))
            visitPart(first++);
        const bool endsInPart = first < end && !bounds.contains(row(end - 1));
        end -= endsInPart ? 1 : 0;
        if (first < end)
            visitor(Strided(row(first), pitch, end - first));
        if (endsInPart)
            visitPart(end);
    }

    /// Adds `next` if it continues the last row, or is the next row. Returns whether it did.
    bool append(const Strided& next) {
        if (!next.isPlain() || next.begin < begin + length)
            return false;
        if (isPlain() && next.begin == begin + length)
            length += next.length;
        else if (next.length == length && (isPlain() || next.begin == row(count).begin))
            pitch = (next.begin - begin) / count++;
        else
            return false;
        return true;
    }

    bool operator==(const Strided&) const = default;
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & begin & length & pitch & count;
    }
};

/// Some rows and columns of a matrix of bytes.
struct Rectangle {
    Interval rows;
    Interval columns;

    [[nodiscard]] Strided bytes(std::uint64_t pitch) const {
        return {{(rows.begin * pitch) + columns.begin, (rows.begin * pitch) + columns.end}, pitch, rows.size()};
    }
};

/// Calls `visitor(Rectangle)` for the places of the bytes in a matrix of that width. They are plain, or have that
/// pitch.
template <class Visitor> void visitRectangles(const Strided& bytes, std::uint64_t pitch, Visitor visitor) {
    const std::uint64_t row = bytes.begin / pitch;
    const std::uint64_t column = bytes.begin % pitch;
    const std::uint64_t head = column == 0 && bytes.length >= pitch ? 0 : std::min(bytes.length, pitch - column);
    const std::uint64_t firstWhole = row + (head > 0 ? 1 : 0);
    const std::uint64_t lastRow = firstWhole + ((bytes.length - head) / pitch);
    if (head > 0)
        visitor(Rectangle{{row, row + bytes.count}, {column, column + head}});
    if (lastRow > firstWhole)
        visitor(Rectangle{{firstWhole, lastRow}, {0, pitch}});
    if (const std::uint64_t tail = (bytes.length - head) % pitch; tail > 0)
        visitor(Rectangle{{lastRow, lastRow + bytes.count}, {0, tail}});
}

} // namespace jcl::protocol
