// Blurs a photograph with two jobs. The second reads a halo of rows that the first may have written on another device.

#include "../common/Picture.h"
#include "../common/Sample.h"

#include <jcl/jcl.h>

namespace {

void blur(const sample::Arguments& arguments) {
    if (arguments.size() < 2)
        throw sample::UsageError("name a picture to read and one to write");
    const std::size_t radius = sample::number(arguments, 2, 8, 1000);
    sample::Picture picture = sample::Picture::load(arguments[0]);
    const std::size_t row = picture.rowSize();

    const jcl::Grid grid = jcl::Grid::open();
    const jcl::Program program = jcl::Program::fromFile(KERNEL_FILE);
    const jcl::Buffer<std::uint8_t> source(picture.bytes);
    const jcl::Buffer<float> rows(source.size());
    const jcl::Buffer<std::uint8_t> result(source.size());
    const jcl::Pattern ownRow = jcl::slice(row);

    // The jobs share `rows`, which orders them and stays on the devices.
    const jcl::Future first = grid.submit(
        jcl::Job(program.kernel("blurRows"))
            .range(row, picture.height)
            .args(jcl::in(source, ownRow), jcl::overwrite(rows, ownRow), picture.width, picture.channels, radius));
    const jcl::Future second = grid.submit(
        jcl::Job(program.kernel("blurColumns"))
            .range(row, picture.height)
            .args(jcl::in(rows, ownRow.halo(radius * row)), jcl::overwrite(result, ownRow), picture.height, radius));
    sample::printShares(first.get());
    sample::printShares(second.get());

    result.read(picture.bytes);
    picture.save(arguments[1]);
    std::printf("Saved %s\n", arguments[1].c_str());
}

} // namespace

int main(int argc, char** argv) {
    return sample::run(argc, argv, "sample-blur PICTURE OUTPUT.png [RADIUS]", 3, blur);
}
