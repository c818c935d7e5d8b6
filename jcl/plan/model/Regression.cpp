#include <jcl/plan/model/Regression.h>

#include <jcl/protocol/Bytes.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace jcl::plan {
namespace {

double magnitudeOf(Scalar scalar, const std::string& bytes) {
    if (!isInteger(scalar)) {
        const double value = scalar == Scalar::Float ? unpacked<float>(bytes) : unpacked<double>(bytes);
        return std::isnan(value) ? 1 : std::clamp(std::abs(value), 1e-9, 1e18);
    }
    const bool isSigned =
        scalar == Scalar::Int8 || scalar == Scalar::Int16 || scalar == Scalar::Int32 || scalar == Scalar::Int64;
    if (isSigned && static_cast<signed char>(bytes.back()) < 0)
        return -static_cast<double>(unpacked<std::int64_t>(bytes + std::string(7, '\xFF')));
    return std::max(static_cast<double>(unpacked<std::uint64_t>(bytes)), 1.0);
}

double squaredDistance(const Point& first, const Point& second) {
    double sum = 0;
    for (std::size_t i = 0; i < first.size(); ++i)
        sum += (first[i] - second[i]) * (first[i] - second[i]);
    return sum;
}

/// A run that is off by more than this logarithm, of 4, may be mistimed: a launch that overlaps another seems instant.
constexpr double wild = 1.4;

bool areNear(const Point& first, const Point& second) {
    return squaredDistance(first, second) < 0.01;
}

} // namespace

Point pointOf(const Work& work) {
    const KernelCall& call = *work.call;
    const NdRange& range = work.range;
    Point point{static_cast<double>(range.items()), static_cast<double>(range.size[0]),
                call.range.hasGroup() ? static_cast<double>(range.groupItems()) : 1};
    for (std::size_t i = 0; i < call.arguments.size() && point.size() < Regression::mostCoordinates; ++i) {
        const Parameter& parameter = call.signature->parameters[i];
        const Scalar scalar = parameter.scalar;
        if (parameter.space == Parameter::Space::Value && parameter.components == 1 &&
            !call.arguments[i].value.empty() &&
            (isInteger(scalar) || scalar == Scalar::Float || scalar == Scalar::Double))
            point.push_back(magnitudeOf(scalar, call.arguments[i].value));
    }
    for (double& coordinate : point)
        coordinate = std::log(coordinate);
    return point;
}

double Regression::Line::at(const Point& point) const {
    double cost = intercept;
    for (const auto& [coordinate, slope] : slopes)
        cost += slope * point[coordinate];
    return cost;
}

void Regression::add(const Point& point, double seconds, bool stale) {
    constexpr double step = 0.4;       // how far a repeated run moves its sample
    constexpr std::size_t settled = 8; // samples, from which on a surprise is less likely the fit's fault
    if (!knows(point))
        _samples.clear();
    Sample sample{point, std::log(std::max(seconds, 1e-7)) - point.front()};
    const double surprise = _samples.empty() ? 0 : sample.cost - costAt(point);
    double shift = 0;
    if (familiar(point) && (stale || _samples.size() >= settled))
        shift = stale ? surprise * 0.8 : std::clamp(surprise, -wild, wild) * 0.25;
    // Surprises are biased, since slow runs count little. Over a long series whose argument creeps, as a counter does,
    // that bias would shift the distant samples further and further.
    const auto isNear = [&](const Sample& other) { return areNear(other.point, point); };
    bool creeps = !stale && std::ranges::any_of(_samples, isNear);
    if (const auto same = std::ranges::find(_samples, point, &Sample::point); same != _samples.end()) {
        creeps = false;
        const double change = sample.cost - same->cost;
        // A first run also loads code and touches pages.
        const bool wasOdd = same->runs == 1 && (change < 0 || change > wild) && !stale;
        shift = stale ? change * 0.8 : std::clamp(change, -wild, wild) * (wasOdd ? 0 : step);
        sample = {point, wasOdd ? sample.cost : same->cost + shift, same->runs + 1};
        _samples.erase(same);
    }
    for (Sample& other : _samples)
        other.cost += creeps && !isNear(other) ? 0 : shift;
    makeRoom();
    _samples.push_back(std::move(sample));
    _line.reset();
}

/// Drops a sample that is near a later one, if any is, so that many runs of one size do not push out the other sizes.
void Regression::makeRoom() {
    if (_samples.size() < mostSamples)
        return;
    for (auto sample = _samples.begin(); sample != _samples.end(); ++sample) {
        if (std::any_of(sample + 1, _samples.end(),
                        [&](const Sample& later) { return areNear(sample->point, later.point); })) {
            _samples.erase(sample);
            return;
        }
    }
    _samples.erase(_samples.begin());
}

bool Regression::familiar(const Point& point) const {
    if (!knows(point))
        return false;
    const auto any = [this](auto test) { return std::ranges::any_of(_samples, test); };
    for (std::size_t i = 0; i < point.size(); ++i) {
        if (!any([&](const Sample& sample) { return point[i] <= sample.point[i] + std::log(i == 0 ? 2.01 : 4.01); }))
            return false;
    }
    return any([&](const Sample& sample) { return point[0] >= sample.point[0] - std::log(2.01); });
}

/// Weighted least squares. Adds one coordinate at a time, as long as each explains clearly more than noise would.
Regression::Line Regression::fit(const std::vector<double>& weights) const {
    constexpr double ridge = 0.003; // keeps a coordinate that has hardly varied from explaining anything
    constexpr double leastVariance = 0.03 * 0.03;
    constexpr std::size_t mostSlopes = 4;
    using Row = std::array<double, mostCoordinates + 1>;
    const std::size_t cost = _samples.back().point.size(); // its column, after those of the coordinates
    const auto count = static_cast<double>(_samples.size());
    const double scale = count / std::reduce(weights.begin(), weights.end());
    const auto visitRows = [&](auto visitor) {
        for (std::size_t i = 0; i < _samples.size(); ++i) {
            Row row{};
            *std::ranges::copy(_samples[i].point, row.begin()).out = _samples[i].cost;
            visitor(row, scale * weights[i]);
        }
    };

    Row mean{};
    std::array<Row, mostCoordinates + 1> products{};
    visitRows([&](const Row& row, double weight) {
        for (std::size_t i = 0; i <= cost; ++i)
            mean[i] += weight * row[i] / count;
    });
    visitRows([&](const Row& row, double weight) {
        for (std::size_t i = 0; i <= cost; ++i) {
            for (std::size_t j = 0; j <= cost; ++j)
                products[i][j] += weight * (row[i] - mean[i]) * (row[j] - mean[j]);
        }
    });
    std::vector<std::size_t> left;
    left.reserve(cost);
    for (std::size_t i = 0; i < cost; ++i) {
        products[i][i] += ridge;
        left.push_back(i);
    }

    Line line{mean[cost]};
    const auto gainOf = [&](std::size_t i) { return products[i][cost] * products[i][cost] / products[i][i]; };
    while (!left.empty() && line.slopes.size() < std::min(mostSlopes, _samples.size() - 1)) {
        const std::size_t best = *std::ranges::max_element(left, {}, gainOf);
        const double freedom = count - 2 - static_cast<double>(line.slopes.size());
        const double variance = freedom > 0 ? (products[cost][cost] - gainOf(best)) / freedom : 0;
        if (gainOf(best) <= 4 * std::max(variance, leastVariance))
            break;
        const Row pivot = products[best]; // a step of Gauss-Jordan elimination
        for (std::size_t i = 0; i <= cost; ++i) {
            const double factor = (products[i][best] - (i == best ? 1 : 0)) / pivot[best];
            for (std::size_t j = 0; j <= cost; ++j)
                products[i][j] -= factor * pivot[j];
        }
        line.slopes.emplace_back(best, 0);
        std::erase(left, best);
    }
    for (auto& [coordinate, slope] : line.slopes) {
        slope = products[coordinate][cost];
        line.intercept -= slope * mean[coordinate];
    }
    return line;
}

void Regression::refit() const {
    constexpr double kept = 0.9;       // of a sample's weight, with each later one
    constexpr double usualDelay = 0.1; // a run that is about 10% slower than the fit counts half
    _weights.resize(_samples.size());
    for (int round = 0; round < 4; ++round) {
        double recency = 1;
        bool changed = !_line;
        for (std::size_t i = _samples.size(); i-- > 0; recency *= kept) {
            const Sample& sample = _samples[i];
            const double off = _line && sample.runs == 1 ? sample.cost - _line->at(sample.point) : 0;
            const double delay = std::max({off, -off - wild, 0.0});
            const double weight = recency / (1 + std::pow(delay / usualDelay, 2));
            changed = changed || std::abs(weight - _weights[i]) > 0.1 * weight;
            _weights[i] = weight;
        }
        if (!changed)
            return;
        _line = fit(_weights);
    }
}

double Regression::costAt(const Point& point) const {
    if (!_line)
        refit();
    double residuals = 0;
    double weights = 16; // of the line itself: as much as a sample at a distance of 0.25
    for (std::size_t i = 0; i < _samples.size(); ++i) {
        const double weight = _weights[i] / (squaredDistance(point, _samples[i].point) + 1e-5);
        residuals += weight * (_samples[i].cost - _line->at(_samples[i].point));
        weights += weight;
    }
    return _line->at(point) + (residuals / weights);
}

double Regression::seconds(const Point& point) const {
    return std::clamp(std::exp(costAt(point) + point.front()), 1e-7, 1e7);
}

} // namespace jcl::plan
