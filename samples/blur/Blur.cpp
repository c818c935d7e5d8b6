// Blurs a photograph with two jobs. The second reads a halo of rows that the first may have written on another device.

#include "../common/Sample.h"

#include <jcl/data/DataFile.h>
#include <jcl/jcl.h>

namespace {

void blur(const sample::Arguments& arguments) {
    if (arguments.size() < 2)
        throw sample::UsageError("name a picture to read and one to write");
    const std::size_t radius = sample::number(arguments, 2, 8, 1000);
    jcl::data::Array picture = jcl::data::load(arguments[0], {jcl::Scalar::UInt8});
    const jcl::data::Shape& shape = picture.layout().shape;
    if (shape.size() != 3)
        throw std::runtime_error(arguments[0] + " holds no picture of shape [height, width, channels]");
    jcl::data::checkFormat(arguments[1], picture.layout());
    const std::size_t height = shape[0];
    const std::size_t width = shape[1];
    const std::size_t channels = shape[2];
    const std::size_t row = width * channels;

    const jcl::Grid grid = jcl::Grid::open();
    const jcl::Program program = jcl::Program::fromFile(KERNEL_FILE);
    const jcl::Buffer<std::uint8_t> source(picture.as<std::uint8_t>());
    const jcl::Buffer<float> rows(source.size());
    const jcl::Buffer<std::uint8_t> result(source.size());
    const jcl::Pattern ownRow = jcl::slice(row);

    // The jobs share `rows`, which orders them and stays on the devices.
    const jcl::Future first =
        grid.submit(jcl::Job(program.kernel("blurRows"))
                        .range(row, height)
                        .args(jcl::in(source, ownRow), jcl::overwrite(rows, ownRow), width, channels, radius));
    const jcl::Future second = grid.submit(
        jcl::Job(program.kernel("blurColumns"))
            .range(row, height)
            .args(jcl::in(rows, ownRow.halo(radius * row)), jcl::overwrite(result, ownRow), height, radius));
    sample::printShares(first.get());
    sample::printShares(second.get());

    result.read(picture.as<std::uint8_t>());
    jcl::data::save(arguments[1], picture.layout(), picture.bytes());
    std::printf("Saved %s\n", arguments[1].c_str());
}

} // namespace

int main(int argc, char** argv) {
    return sample::run(argc, argv, "sample-blur PICTURE OUTPUT [RADIUS]", 3, blur);
}
