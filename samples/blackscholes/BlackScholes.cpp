// Prices European options. It moves 20 bytes for little arithmetic, so a device's link counts as much as its speed.

#include "../common/Sample.h"

#include <jcl/jcl.h>

namespace {

constexpr float rate = 0.02f;
constexpr float volatility = 0.3f;

/// The exact price of a call if `side` is 1, or of a put if it is -1.
double exactPrice(double side, double spot, double strike, double years) {
    const auto normal = [](double x) { return 0.5 * std::erfc(-x / std::sqrt(2.0)); };
    const double deviation = volatility * std::sqrt(years);
    const double d1 = (std::log(spot / strike) + rate * years) / deviation + deviation / 2;
    return side * (spot * normal(side * d1) - strike * std::exp(-rate * years) * normal(side * (d1 - deviation)));
}

void blackScholes(const sample::Arguments& arguments) {
    const std::size_t count = sample::number(arguments, 0, 4'000'000, std::size_t{1} << 34);
    const std::vector<float> spots = sample::randomValues(count, 5, 30, 1);
    const std::vector<float> strikes = sample::randomValues(count, 1, 100, 2);
    const std::vector<float> terms = sample::randomValues(count, 0.25f, 10, 3);

    const jcl::Grid grid = jcl::Grid::open();
    const jcl::Program program = jcl::Program::fromFile(KERNEL_FILE);
    const auto spot = jcl::Buffer<float>::borrow(spots);
    const auto strike = jcl::Buffer<float>::borrow(strikes);
    const auto years = jcl::Buffer<float>::borrow(terms);
    const jcl::Buffer<float> call(count);
    const jcl::Buffer<float> put(count);
    const jcl::Pattern own = jcl::slice();
    const jcl::Job job = jcl::Job(program.kernel("blackScholes"))
                             .range(count)
                             .args(jcl::in(spot, own), jcl::in(strike, own), jcl::in(years, own),
                                   jcl::overwrite(call, own), jcl::overwrite(put, own), rate, volatility);
    sample::printShares(grid.submit(job).get());

    const std::vector<float> calls = call.read();
    const std::vector<float> puts = put.read();
    for (std::size_t i = 0; i < count; ++i) {
        sample::check("call", i, calls[i], exactPrice(1, spots[i], strikes[i], terms[i]), 1e-3);
        sample::check("put", i, puts[i], exactPrice(-1, spots[i], strikes[i], terms[i]), 1e-3);
    }
    std::printf("All %zu options are right.\n", count);
}

} // namespace

int main(int argc, char** argv) {
    return sample::run(argc, argv, "sample-blackscholes [COUNT]", 1, blackScholes);
}
