#pragma once

// What the sample kernels must give, in plain C++ and double precision.

#include <gtest/gtest.h>

#include <cstdint>
#include <vector>

namespace jcl::test {

struct Picture {
    int width;
    int height;
    int channels;
    std::vector<std::uint8_t> bytes;

    void save(const std::string& path) const;
};

Picture loadPicture(const std::string& path);

/// A picture of noise, in which any misplaced pixel shows.
Picture noise(int width, int height, int channels);

/// Whether `result` is `source` blurred, up to rounding.
testing::AssertionResult isBlurred(const Picture& result, const Picture& source, int radius);

/// The part of the plane that a Mandelbrot picture shows.
struct View {
    double x;
    double y;
    double span;
    int iterations;
};

/// Whether exactly the set's points are black, but for a few on its border, where rounding decides.
testing::AssertionResult isMandelbrot(const Picture& picture, int width, int height, const View& view);

/// The product of matrices of shapes [m, k] and [k, n].
std::vector<double> product(const std::vector<float>& a, const std::vector<float>& b, std::size_t k);

/// The price of a European call.
double callPrice(double spot, double strike, double years, double rate, double volatility);

/// Rows of (x, y, z, mass) and of (vx, vy, vz, 0).
struct Bodies {
    std::vector<double> positions;
    std::vector<double> velocities;
};

/// The bodies after so many steps of 0.01, with a softening of 0.05.
Bodies moved(const std::vector<float>& positions, const std::vector<float>& velocities, int steps);

/// The temperatures of a plate that was cold so many steps ago, with a rate of 0.2.
std::vector<double> heated(int width, int height, int steps);

/// Whether the picture shows that plate, up to rounding.
testing::AssertionResult isHeated(const Picture& picture, int width, int height, int steps);

/// The x of A x = b, by elimination, for a positive definite A in CSR form.
std::vector<double> solution(const std::vector<int>& starts, const std::vector<int>& columns,
                             const std::vector<double>& values, std::vector<double> b);

} // namespace jcl::test
