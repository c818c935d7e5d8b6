#include <jcl/cli/bench/GridRoute.h>

#include <kernels/Embedded.h>

namespace jcl::cli {

GridRoute::GridRoute(Grid grid, const Device& device)
    : _grid(std::move(grid)), _device(device),
      _kernel(Program::fromSource(std::string(kernels::source("bench"))).kernel("addOne")), _count(addOne(_word)),
      _last(_grid.submit(_count)) {
    _last.get();
}

void GridRoute::write(std::uint32_t value) {
    _word.write(std::span(&value, 1));
}

void GridRoute::launch() {
    _last = _grid.submit(_count);
}

void GridRoute::finish() {
    _last.get(); // All launches write the same buffer, so they finish in order.
}

std::uint32_t GridRoute::read() {
    std::uint32_t value = 0;
    _word.read(std::span(&value, 1));
    return value;
}

void GridRoute::addOneBorrowed(std::span<std::uint32_t> words) {
    const auto buffer = Buffer<std::uint32_t>::borrow(words);
    _grid.submit(addOne(buffer));
    buffer.sync();
}

void GridRoute::addOneOwned(std::span<std::uint32_t> words) {
    if (_owned.size() != words.size())
        _owned = Buffer<std::uint32_t>(words.size());
    _owned.write(words);
    _grid.submit(addOne(_owned));
    _owned.read(words);
}

Job GridRoute::addOne(const Buffer<std::uint32_t>& words) const {
    return Job(_kernel).range(words.size()).args(inOut(words, slice())).on(_device);
}

} // namespace jcl::cli
