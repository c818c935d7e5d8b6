#pragma once

#include <optional>
#include <string>

namespace jcl::benchmarks {

/// A bound on a row's figure, or on its ratio to the baseline.
struct Target {
    bool onRatio;
    bool isLeast;
    double bound;

    static Target atLeast(double bound) { return {false, true, bound}; }
    static Target atMost(double bound) { return {false, false, bound}; }
    static Target ratioAtLeast(double bound) { return {true, true, bound}; }
    static Target ratioAtMost(double bound) { return {true, false, bound}; }

    /// This target, or none where it does not apply.
    [[nodiscard]] std::optional<Target> onlyIf(bool applies) const {
        return applies ? std::optional(*this) : std::nullopt;
    }
};

/// One figure. The baseline is in the same unit.
struct Row {
    std::string name;
    std::string unit;
    double figure;
    std::optional<double> baseline = {};
    std::optional<Target> target = {};
};

/// The table of results, on standard output. Its columns are fixed, so that several processes can add to it in turn.
class Table {
public:
    static constexpr const char* missed = "MISSED"; ///< The last word of such a row.

    /// Unless `judged`, rows show their targets but no verdict.
    explicit Table(bool judged) : _judged(judged) {}

    static void printHeader();

    void add(const Row& row) const;

    /// A row for a figure that this machine cannot give.
    void notMeasured(const std::string& name, const std::string& reason) const;

    /// A line on the conditions of the rows that follow.
    void note(const std::string& text) const;

private:
    bool _judged;
};

} // namespace jcl::benchmarks
