#include <tests/bench/harness/Plot.h>

#include <fmt/core.h>

#include <array>
#include <cmath>

namespace jcl::benchmarks {

std::string plotOf(const std::vector<Panel>& panels, const std::vector<std::size_t>& counts, const std::string& axis) {
    constexpr std::array colours{"#c2410c", "#1d4ed8", "#6b7280"};
    constexpr std::array ticks{"10 µs", "100 µs", "1 ms", "10 ms", "100 ms"};
    std::string svg =
        fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="330" )"
                    R"(font-family="sans-serif" font-size="12"><rect width="{0}" height="330" fill="white"/>)",
                    420 * panels.size());
    const auto text = [&](double x, double y, const char* anchor, const auto& words, const char* colour = "black") {
        svg += fmt::format("\n<text x=\"{:.0f}\" y=\"{:.0f}\" text-anchor=\"{}\" fill=\"{}\">{}</text>", x, y, anchor,
                           colour, words);
    };
    const auto yOf = [](double seconds) { return 280 - (60 * (std::log10(seconds) + 5)); };
    double left = 60;
    for (const Panel& panel : panels) {
        const auto xOf = [&](std::size_t i) {
            return left + (330 * static_cast<double>(i) / static_cast<double>(counts.size() - 1));
        };
        text(left + 165, 22, "middle", panel.title);
        text(left + 165, 318, "middle", axis);
        for (std::size_t i = 0; i < ticks.size(); ++i) {
            const double y = yOf(1e-5 * std::pow(10, i));
            svg += fmt::format("\n<path d=\"M{} {:.0f}h330\" stroke=\"#ddd\"/>", left, y);
            text(left - 6, y + 4, "end", ticks.at(i));
        }
        for (std::size_t i = 0; i < counts.size(); ++i)
            text(xOf(i), 298, "middle", counts[i]);
        for (std::size_t c = 0; c < panel.curves.size(); ++c) {
            std::string points;
            for (std::size_t i = 0; i < counts.size(); ++i)
                points += fmt::format("{:.0f},{:.0f} ", xOf(i), yOf(panel.curves[c].seconds[i]));
            svg += fmt::format("\n<polyline points=\"{}\" fill=\"none\" stroke=\"{}\" stroke-width=\"2\"/>", points,
                               colours.at(c));
            text(left + 6, 56 + (15 * static_cast<double>(c)), "start", panel.curves[c].name, colours.at(c));
        }
        left += 420;
    }
    return svg + "\n</svg>\n";
}

} // namespace jcl::benchmarks
