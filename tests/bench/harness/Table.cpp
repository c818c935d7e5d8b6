#include <tests/bench/harness/Table.h>

#include <fmt/core.h>

namespace jcl::benchmarks {
namespace {

constexpr int nameWidth = 52;

std::string digits(double value) {
    return value >= 1000 ? fmt::format("{:.0f}", value) : fmt::format("{:.4g}", value);
}

void printCells(const std::string& name, const std::string& figure, const std::string& baseline,
                const std::string& unit, const std::string& ratio, const std::string& target,
                const std::string& verdict) {
    std::string line = fmt::format("  {:{}} {:>9} {:>9} {:<9} {:>8}  {:<14} {}", name, nameWidth, figure, baseline,
                                   unit, ratio, target, verdict);
    line.erase(line.find_last_not_of(' ') + 1);
    fmt::print("{}\n", line);
}

} // namespace

void Table::printHeader() {
    printCells("", "figure", "baseline", "unit", "ratio", "target", "");
}

void Table::add(const Row& row) const {
    std::string target;
    std::string verdict;
    if (row.target) {
        const auto [onRatio, isLeast, bound] = *row.target;
        const double value = onRatio ? row.figure / row.baseline.value() : row.figure;
        target = fmt::format("{}{} {:g}", onRatio ? "ratio " : "", isLeast ? ">=" : "<=", bound);
        if (_judged)
            verdict = (isLeast ? value >= bound : value <= bound) ? "met" : missed;
    }
    printCells(row.name, digits(row.figure), row.baseline ? digits(*row.baseline) : "", row.unit,
               row.baseline ? digits(row.figure / *row.baseline) : "", target, verdict);
}

void Table::notMeasured(const std::string& name, const std::string& reason) const {
    fmt::print("  {:{}} not measured: {}\n", name, nameWidth, reason);
}

void Table::note(const std::string& text) const {
    fmt::print("  ({})\n", text);
}

} // namespace jcl::benchmarks
