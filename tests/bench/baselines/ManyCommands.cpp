#include <tests/bench/baselines/ManyCommands.h>

#include <tests/bench/baselines/OpenCl.h>

#include <fmt/core.h>

#include <malloc.h>

#include <ctime>
#include <stdexcept>

namespace jcl::benchmarks {
namespace {

class ManyCommands {
public:
    /// Returns the CPU seconds.
    double run(const std::string& kind, std::size_t count) {
        std::ranges::fill(_words, 0);
        const cl::Buffer buffer(_context, CL_MEM_COPY_HOST_PTR, sizeof(cl_uint) * _words.size(), _words.data());
        addOne(buffer);
        _queue.finish();

        const std::clock_t start = std::clock();
        std::vector<void*> maps;
        for (std::size_t i = 0; i < count; ++i) {
            const std::size_t offset = sizeof mark * stride * i;
            if (kind == "writes")
                _queue.enqueueWriteBuffer(buffer, CL_FALSE, offset, sizeof mark, &mark);
            else if (kind == "fills")
                _queue.enqueueFillBuffer(buffer, mark, offset, sizeof mark);
            else if (kind == "maps")
                maps.push_back(_queue.enqueueMapBuffer(buffer, CL_TRUE, CL_MAP_WRITE, offset, sizeof mark));
            else
                build(_context, fmt::format("kernel void k(global int* x) {{ *x = {}; }}", _programs++), "k");
        }
        for (void* map : maps) {
            *static_cast<cl_uint*>(map) = mark;
            _queue.enqueueUnmapMemObject(buffer, map);
        }
        addOne(buffer);
        _queue.enqueueReadBuffer(buffer, CL_TRUE, 0, sizeof(cl_uint) * _words.size(), _words.data());
        const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;

        for (std::size_t i = 0; i < _words.size(); ++i) {
            if (_words[i] != (kind != "programs" && i % stride == 0 && i / stride < count ? mark + 1 : 2))
                throw std::runtime_error(fmt::format("wrong result: word {} is {}", i, _words[i]));
        }
        return seconds;
    }

    double heapBytes() {
        _queue.finish();
        const struct mallinfo2 heap = mallinfo2();
        return static_cast<double>(heap.uordblks + heap.hblkhd);
    }

private:
    static constexpr cl_uint mark = 7;
    static constexpr std::size_t stride = 16;

    void addOne(const cl::Buffer& buffer) {
        _addOne.setArg(0, buffer);
        _queue.enqueueNDRangeKernel(_addOne, cl::NullRange, _words.size());
    }

    cl::Context _context{allDevices().at(0)};
    cl::CommandQueue _queue{_context};
    cl::Kernel _addOne = build(_context, "kernel void k(global uint* x) { x[get_global_id(0)] += 1; }", "k");
    std::vector<cl_uint> _words = std::vector<cl_uint>(std::size_t{1} << 21);
    std::size_t _programs = 0;
};

} // namespace

void serveManyCommands(const std::string& kind, std::size_t count) {
    ManyCommands commands;
    commands.run(kind, 1);
    const double before = commands.heapBytes();
    const double seconds = commands.run(kind, count);
    fmt::print("{}\n{}\n", seconds, commands.heapBytes() - before);
}

} // namespace jcl::benchmarks
