#pragma once

// What the sample kernels must give, in plain C++ and double precision.

#include <samples/common/Picture.h>

#include <gtest/gtest.h>

#include <vector>

namespace jcl::test {

/// A picture of noise, in which any misplaced pixel shows.
sample::Picture noise(int width, int height, int channels);

/// Whether `result` is `source` blurred, up to rounding.
testing::AssertionResult isBlurred(const sample::Picture& result, const sample::Picture& source, int radius);

/// The part of the plane that a Mandelbrot picture shows.
struct View {
    double x;
    double y;
    double span;
    int iterations;
};

/// Whether exactly the set's points are black, but for a few on its border, where rounding decides.
testing::AssertionResult isMandelbrot(const sample::Picture& picture, int width, int height, const View& view);

/// The product of matrices of shapes [m, k] and [k, n].
std::vector<double> product(const std::vector<float>& a, const std::vector<float>& b, std::size_t k);

/// The price of a European call.
double callPrice(double spot, double strike, double years, double rate, double volatility);

/// The accelerations of bodies given as (x, y, z, mass), as (x, y, z, 0).
std::vector<double> accelerations(const std::vector<float>& bodies, double softening);

} // namespace jcl::test
