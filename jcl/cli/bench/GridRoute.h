#pragma once

#include <jcl/cli/bench/Route.h>
#include <jcl/jcl.h>

#include <span>

namespace jcl::cli {

/// Reaches one device of a grid through the job API.
class GridRoute : public Route {
public:
    GridRoute(Grid grid, const Device& device);

    void write(std::uint32_t value) override;
    void launch() override;
    void finish() override;
    std::uint32_t read() override;

    /// Adds one to every word on the device: borrow, submit, sync.
    void addOneBorrowed(std::span<std::uint32_t> words);

    /// The same through a buffer that owns its memory, and is kept for the next call: write, submit, read.
    void addOneOwned(std::span<std::uint32_t> words);

private:
    [[nodiscard]] Job addOne(const Buffer<std::uint32_t>& words) const;

    Grid _grid;
    Device _device;
    Kernel _kernel;
    Buffer<std::uint32_t> _word = Buffer<std::uint32_t>(1);
    Buffer<std::uint32_t> _owned = Buffer<std::uint32_t>(1);
    Job _count;
    Future _last;
};

} // namespace jcl::cli
