#include <tests/samples/References.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <random>

namespace jcl::test {

sample::Picture noise(int width, int height, int channels) {
    sample::Picture picture{width, height, channels, std::vector<std::uint8_t>(width * height * channels)};
    std::generate(picture.bytes.begin(), picture.bytes.end(), std::mt19937(1));
    return picture;
}

testing::AssertionResult isBlurred(const sample::Picture& result, const sample::Picture& source, int radius) {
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

testing::AssertionResult isMandelbrot(const sample::Picture& picture, int width, int height, const View& view) {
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

std::vector<double> accelerations(const std::vector<float>& bodies, double softening) {
    std::vector<double> result(bodies.size());
    for (std::size_t i = 0; i < bodies.size(); i += 4) {
        for (std::size_t j = 0; j < bodies.size(); j += 4) {
            double square = softening * softening;
            for (std::size_t axis = 0; axis < 3; ++axis)
                square += std::pow(bodies[j + axis] - bodies[i + axis], 2);
            for (std::size_t axis = 0; axis < 3; ++axis)
                result[i + axis] += bodies[j + 3] * (bodies[j + axis] - bodies[i + axis]) / std::pow(square, 1.5);
        }
    }
    return result;
}

} // namespace jcl::test
