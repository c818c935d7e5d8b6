// Draws the Mandelbrot set. Rows differ widely in cost, so equal shares of the range are not equal shares of the work.

#include "../common/Picture.h"
#include "../common/Sample.h"

#include <jcl/jcl.h>

namespace {

void mandelbrot(const sample::Arguments& arguments) {
    const std::string output = arguments.empty() ? "mandelbrot.png" : arguments[0];
    const std::size_t width = sample::number(arguments, 1, 1920, 16384);
    const std::size_t height = sample::number(arguments, 2, 1080, 16384);
    const std::size_t iterations = sample::number(arguments, 3, 1000, 1'000'000);
    const float centreX = -0.65f;
    const float centreY = 0.0f;
    const float span = 4.2f;

    const jcl::Grid grid = jcl::Grid::open();
    const jcl::Program program = jcl::Program::fromFile(KERNEL_FILE);
    const jcl::Buffer<std::uint8_t> pixels(3 * width * height);
    // A job splits along its last dimension, so a slice is one row. With `overwrite`, no pixel travels to a device.
    const jcl::Job job =
        jcl::Job(program.kernel("mandelbrot"))
            .range(width, height)
            .args(jcl::overwrite(pixels, jcl::slice(3 * width)), width, height, centreX, centreY, span, iterations);
    sample::printShares(grid.submit(job).get());

    sample::savePng(output, width, height, pixels.read());
    std::printf("Saved %s\n", output.c_str());
}

} // namespace

int main(int argc, char** argv) {
    return sample::run(argc, argv, "sample-mandelbrot [OUTPUT.png [WIDTH [HEIGHT [ITERATIONS]]]]", 4, mandelbrot);
}
