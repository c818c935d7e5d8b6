// Heat spreads from a moving torch. The plate stays on the devices, which exchange only the rows at their borders.

#include "../common/Picture.h"
#include "../common/Sample.h"

#include <jcl/jcl.h>

#include <utility>

namespace {

void heat(const sample::Arguments& arguments) {
    const std::string output = arguments.empty() ? "heat.png" : arguments[0];
    const std::size_t width = sample::number(arguments, 1, 640, 16384);
    const std::size_t height = sample::number(arguments, 2, 360, 16384);
    const std::size_t steps = sample::number(arguments, 3, 3000, 1'000'000'000);
    const float rate = 0.2f;

    const jcl::Grid grid = jcl::Grid::open();
    const jcl::Program program = jcl::Program::fromFile(KERNEL_FILE);
    jcl::Buffer<float> plate(width * height);
    jcl::Buffer<float> next(width * height);
    const jcl::Pattern row = jcl::slice(width);

    // Nothing here waits, so the devices always have their next steps.
    jcl::Job diffuse = jcl::Job(program.kernel("diffuse")).range(width, height);
    for (std::size_t step = 0; step < steps; ++step) {
        grid.submit(
            diffuse.args(jcl::in(plate, row.halo(width).wrap()), jcl::overwrite(next, row), width, height, rate, step));
        std::swap(plate, next);
    }

    const jcl::Buffer<std::uint8_t> pixels(3 * width * height);
    grid.submit(jcl::Job(program.kernel("paint"))
                    .range(width, height)
                    .args(jcl::in(plate, row), jcl::overwrite(pixels, jcl::slice(3 * width)), width));
    // Reading waits for all the steps, and throws if one has failed.
    sample::savePng(output, width, height, pixels.read());
    sample::printShares(grid.report());
    std::printf("Saved %s\n", output.c_str());
}

} // namespace

int main(int argc, char** argv) {
    return sample::run(argc, argv, "sample-heat [OUTPUT.png [WIDTH [HEIGHT [STEPS]]]]", 4, heat);
}
