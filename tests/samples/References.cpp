#include <tests/samples/References.h>

#include <jcl/data/DataFile.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <random>

namespace jcl::test {

void Picture::save(const std::string& path) const {
    const std::array shape{height, width, channels};
    data::save(path, {Scalar::UInt8, data::Shape(shape.begin(), shape.end())}, std::as_bytes(std::span(bytes)));
}

Picture loadPicture(const std::string& path) {
    data::Array array = data::load(path, {Scalar::UInt8});
    const auto size = [&](std::size_t axis) { return static_cast<int>(array.layout().shape.at(axis)); };
    const std::span<const std::uint8_t> samples = array.as<std::uint8_t>();
    return {size(1), size(0), size(2), {samples.begin(), samples.end()}};
}

Picture noise(int width, int height, int channels) {
    Picture picture{width, height, channels, std::vector<std::uint8_t>(width * height * channels)};
    std::generate(picture.bytes.begin(), picture.bytes.end(), std::mt19937(1));
    return picture;
}

testing::AssertionResult isBlurred(const Picture& result, const Picture& source, int radius) {
    if (result.width != source.width || result.height != source.height || result.channels != source.channels)
        return testing::AssertionFailure() << "the shape changed";
    for (int i = 0; i < std::ssize(source.bytes); ++i) {
        const int pixel = i / source.channels;
        double sum = 0;
        double weights = 0;
        for (int dy = -radius; dy <= radius; ++dy) {
            for (int dx = -radius; dx <= radius; ++dx) {
                const int x = std::clamp(pixel % source.width + dx, 0, source.width - 1);
                const int y = std::clamp(pixel / source.width + dy, 0, source.height - 1);
                const double weight = (radius + 1 - std::abs(dx)) * (radius + 1 - std::abs(dy));
                sum += weight * source.bytes[(y * source.width + x) * source.channels + i % source.channels];
                weights += weight;
            }
        }
        if (std::abs(result.bytes[i] - sum / weights) > 0.51)
            return testing::AssertionFailure()
                   << "byte " << i << " is " << +result.bytes[i] << ", not " << sum / weights;
    }
    return testing::AssertionSuccess();
}

testing::AssertionResult isMandelbrot(const Picture& picture, int width, int height, const View& view) {
    if (picture.width != width || picture.height != height || picture.channels != 3)
        return testing::AssertionFailure() << "the shape is wrong";
    int wrong = 0;
    for (int row = 0; row < height; ++row) {
        for (int column = 0; column < width; ++column) {
            const std::complex<double> c(view.x + (column + 0.5 - width / 2.0) * view.span / width,
                                         view.y - (row + 0.5 - height / 2.0) * view.span / width);
            std::complex<double> z;
            int count = 0;
            for (; count < view.iterations && std::abs(z) <= 16; ++count)
                z = z * z + c;
            const std::uint8_t* rgb = &picture.bytes[3 * (row * width + column)];
            wrong += (rgb[0] + rgb[1] + rgb[2] == 0) != (count == view.iterations) ? 1 : 0;
        }
    }
    if (wrong > width * height / 500)
        return testing::AssertionFailure() << wrong << " pixels are on the wrong side of the border";
    return testing::AssertionSuccess();
}

std::vector<double> product(const std::vector<float>& a, const std::vector<float>& b, std::size_t k) {
    const std::size_t n = b.size() / k;
    std::vector<double> c(a.size() / k * n);
    for (std::size_t i = 0; i < c.size(); ++i)
        for (std::size_t j = 0; j < k; ++j)
            c[i] += double{a[i / n * k + j]} * b[j * n + i % n];
    return c;
}

double callPrice(double spot, double strike, double years, double rate, double volatility) {
    const double d1 =
        (std::log(spot / strike) + (rate + volatility * volatility / 2) * years) / (volatility * std::sqrt(years));
    const double d2 = d1 - volatility * std::sqrt(years);
    return (spot * std::erfc(-d1 / std::sqrt(2)) - strike * std::exp(-rate * years) * std::erfc(-d2 / std::sqrt(2))) /
           2;
}

Bodies moved(const std::vector<float>& positions, const std::vector<float>& velocities, int steps) {
    Bodies bodies{{positions.begin(), positions.end()}, {velocities.begin(), velocities.end()}};
    double* place = bodies.positions.data();
    double* speed = bodies.velocities.data();
    const std::size_t size = positions.size();
    for (int step = 0; step < steps; ++step) {
        for (std::size_t i = 0; i < size; i += 4) {
            for (std::size_t j = 0; j < size; j += 4) {
                double square = 0.05 * 0.05;
                for (std::size_t axis = 0; axis < 3; ++axis)
                    square += (place[j + axis] - place[i + axis]) * (place[j + axis] - place[i + axis]);
                const double pull = place[j + 3] / std::pow(square, 1.5);
                for (std::size_t axis = 0; axis < 3; ++axis)
                    speed[i + axis] += 0.01 * pull * (place[j + axis] - place[i + axis]);
            }
        }
        for (std::size_t i = 0; i < size; ++i)
            place[i] += 0.01 * speed[i];
    }
    return bodies;
}

std::vector<double> heated(int width, int height, int steps) {
    const auto cell = [&](int x, int y) { return (y + 5 * height) % height * width + (x + 5 * width) % width; };
    std::vector<double> plate(static_cast<std::size_t>(width) * height);
    for (int step = 0; step < steps; ++step) {
        const std::vector<double> old = plate;
        for (int y = 0; y < height; ++y)
            for (int x = 0; x < width; ++x)
                plate[cell(x, y)] = 0.2 * (old[cell(x, y)] + old[cell(x - 1, y)] + old[cell(x + 1, y)] +
                                           old[cell(x, y - 1)] + old[cell(x, y + 1)]);
        for (int dy = -5; dy <= 5; ++dy)
            for (int dx = -5; dx <= 5; ++dx)
                if (dx * dx + dy * dy <= 25)
                    plate[cell(step / 2 + dx, step / 5 + dy)] = 1;
    }
    return plate;
}

testing::AssertionResult isHeated(const Picture& picture, int width, int height, int steps) {
    if (picture.width != width || picture.height != height || picture.channels != 3)
        return testing::AssertionFailure() << "the shape is wrong";
    const std::vector<double> plate = heated(width, height, steps);
    for (std::size_t i = 0; i < picture.bytes.size(); ++i) {
        const double expected = 255 * std::clamp(3 * std::sqrt(plate[i / 3]) - static_cast<double>(i % 3), 0.0, 1.0);
        if (std::abs(picture.bytes[i] - expected) > 0.51)
            return testing::AssertionFailure() << "byte " << i << " is " << +picture.bytes[i] << ", not " << expected;
    }
    return testing::AssertionSuccess();
}

std::vector<double> solution(const std::vector<int>& starts, const std::vector<int>& columns,
                             const std::vector<double>& values, std::vector<double> b) {
    const std::size_t n = b.size();
    std::vector<double> a(n * n);
    for (std::size_t i = 0; i < n; ++i)
        for (int k = starts[i]; k < starts[i + 1]; ++k)
            a[i * n + columns[k]] += values[k];
    for (std::size_t pivot = 0; pivot < n; ++pivot) {
        for (std::size_t i = 0; i < n; ++i) {
            const double factor = i == pivot ? 0 : a[i * n + pivot] / a[pivot * n + pivot];
            for (std::size_t j = pivot; j < n; ++j)
                a[i * n + j] -= factor * a[pivot * n + j];
            b[i] -= factor * b[pivot];
        }
    }
    for (std::size_t i = 0; i < n; ++i)
        b[i] /= a[i * n + i];
    return b;
}

} // namespace jcl::test
