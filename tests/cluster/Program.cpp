// cluster_program SCENE [ARGUMENT]: plain OpenCL programs for the tests of replicated mode.

#include <CL/opencl.hpp>

#include <CL/cl_ext_snucl.h>

#include <chrono>
#include <csignal>
#include <fcntl.h>
#include <filesystem>
#include <fstream>
#include <future>
#include <iostream>
#include <numeric>
#include <random>
#include <thread>
#include <unistd.h>

namespace {

using Words = std::vector<cl_uint>;

constexpr const char* kernels = R"(
    kernel void blend(global uint* x, global const uint* y, uint term) {
        x[get_global_id(0)] = 3 * x[get_global_id(0)] + y[get_global_id(0)] + term;
    })";

bool isRank(int rank) {
    const char* own = std::getenv("OMPI_COMM_WORLD_RANK");
    return own != nullptr && own == std::to_string(rank);
}

struct Grid {
    Grid() {
        cl::Platform::getDefault().getDevices(CL_DEVICE_TYPE_ALL, &devices);
        context = cl::Context(devices);
        for (const cl::Device& device : devices)
            queues.emplace_back(context, device);
        program = cl::Program(context, kernels);
        program.build();
    }

    [[nodiscard]] cl::Buffer bufferOf(Words words) const {
        return {context, CL_MEM_COPY_HOST_PTR, words.size() * sizeof(cl_uint), words.data()};
    }

    void blend(const cl::CommandQueue& queue, const cl::Buffer& x, const cl::Buffer& y, cl_uint term,
               cl::Event* event = nullptr) const {
        cl::Kernel kernel(program, "blend");
        kernel.setArg(0, x);
        kernel.setArg(1, y);
        kernel.setArg(2, term);
        queue.enqueueNDRangeKernel(kernel, {}, x.getInfo<CL_MEM_SIZE>() / sizeof(cl_uint), {}, nullptr, event);
    }

    [[nodiscard]] Words read(const cl::Buffer& buffer) const {
        Words words(buffer.getInfo<CL_MEM_SIZE>() / sizeof(cl_uint));
        queues.front().enqueueReadBuffer(buffer, CL_TRUE, 0, words.size() * sizeof(cl_uint), words.data());
        return words;
    }

    std::vector<cl::Device> devices;
    cl::Context context;
    std::vector<cl::CommandQueue> queues;
    cl::Program program;
};

/// All that could differ between processes goes into a buffer, and so into the hash that the ranks compare.
void seeded(const std::string& path) {
    std::srand(std::time(nullptr) ^ getpid());
    Words own{static_cast<cl_uint>(std::rand()), std::random_device()(), static_cast<cl_uint>(std::clock()), 0};
    std::ifstream("/dev/urandom").read(reinterpret_cast<char*>(&own.back()), sizeof(cl_uint));
    own.push_back(std::chrono::steady_clock::now().time_since_epoch().count());
    own.push_back(std::chrono::system_clock::now().time_since_epoch().count());
    std::cin >> own.emplace_back();
    const cl_uint given = own.back();

    const Grid grid;
    const cl::CommandQueue queue(grid.context, grid.devices.back(), CL_QUEUE_PROFILING_ENABLE);
    const cl::Buffer large = grid.bufferOf(Words(1 << 20));
    cl::Event event;
    grid.blend(queue, large, large, own.front(), &event);
    for (own.push_back(0); event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() != CL_COMPLETE;)
        ++own.back();
    own.push_back(event.getProfilingInfo<CL_PROFILING_COMMAND_START>());
    own.push_back(event.getProfilingInfo<CL_PROFILING_COMMAND_END>());
    if (isRank(1)) // a clock that one rank alone reads does no harm
        std::ignore = std::time(nullptr);

    const auto linesIn = [&] {
        std::ifstream file(path);
        return static_cast<cl_uint>(std::count(std::istreambuf_iterator<char>(file), {}, '\n'));
    };
    own.push_back(linesIn());
    std::ofstream(path, std::ios::app) << grid.read(large).front() << '\n';
    own.push_back(std::filesystem::file_size(path));
    own.push_back(linesIn());
    const int file = open(path.c_str(), O_WRONLY);
    own.push_back(fsync(file));
    close(file);
    own.push_back(std::filesystem::create_directory(path + ".folder") ? 1 : 0);
    std::filesystem::permissions(path, std::filesystem::perms::all);
    std::filesystem::copy_file(path, path + ".folder/copy", std::filesystem::copy_options::overwrite_existing);
    own.push_back(std::system(("echo once >> " + path + ".folder/log").c_str()));
    std::ignore = grid.read(grid.bufferOf(own));
    std::cout << "seed " << own.front() << ", input " << given << ", lines " << linesIn() << '\n';
    std::cerr << "a remark\n";
}

/// Commands in a seeded order on buffers that are attached or not, against plain vectors.
void shuffled(const std::string& seed) {
    const Grid grid;
    std::mt19937 generator(std::stoul(seed));
    const auto below = [&](std::size_t end) { return generator() % end; };
    const std::size_t size = std::array{8, 5000, 700'000}.at(std::stoul(seed) % 3);
    std::vector<Words> models(6, Words(size, 1));
    std::vector<cl::Buffer> buffers;
    std::vector<std::size_t> homes;
    for (const Words& model : models) {
        buffers.push_back(grid.bufferOf(model));
        homes.push_back(below(grid.devices.size()));
        if (below(4) != 0 && clAttachBufferToDevice(buffers.back()(), grid.devices[homes.back()]()) != CL_SUCCESS)
            throw std::runtime_error("a buffer cannot be attached");
    }
    const auto check = [&](std::size_t i) {
        if (grid.read(buffers[i]) != models[i])
            throw std::runtime_error("buffer " + std::to_string(i) + " is wrong");
    };
    // The buffers order the commands, as OpenCL's events would have to.
    for (std::size_t step = 0; step < (size > 10'000 ? 100U : 6000U); ++step) {
        const std::size_t x = below(buffers.size());
        const std::size_t y = (x + 1 + below(buffers.size() - 1)) % buffers.size();
        const cl::CommandQueue& queue = grid.queues[below(8) != 0 ? homes[x] : below(grid.queues.size())];
        const bool isUsual = below(2) == 0; // so that commands repeat, and reuse their plans
        const std::size_t count = isUsual ? size / 2 : 1 + below(size);
        const std::size_t from = isUsual ? count : below(size - count + 1);
        const std::size_t to = isUsual ? 0 : below(size - count + 1);
        const auto value = static_cast<cl_uint>(isUsual ? below(2) : generator());
        cl::Event event;
        cl::Event* wanted = below(16) == 0 ? &event : nullptr;
        if (const std::size_t kind = below(40); kind < 16) {
            const std::size_t other = kind < 8 ? x : y;
            grid.blend(queue, buffers[x], buffers[other], value, wanted);
            for (std::size_t i = 0; i < size; ++i)
                models[x][i] = (3 * models[x][i]) + models[other][i] + value;
        } else if (kind < 32) {
            queue.enqueueCopyBuffer(buffers[y], buffers[x], 4 * from, 4 * to, 4 * count, nullptr, wanted);
            std::copy_n(&models[y][from], count, &models[x][to]);
        } else if (kind < 37) {
            queue.enqueueFillBuffer(buffers[x], value, 4 * to, 4 * count, nullptr, wanted);
            std::fill_n(&models[x][to], count, value);
        } else if (kind == 37) {
            std::iota(&models[x][to], &models[x][to] + count, value);
            queue.enqueueWriteBuffer(buffers[x], CL_TRUE, 4 * to, 4 * count, &models[x][to]);
        } else if (kind == 38) {
            check(x);
        } else if (below(8) == 0) {
            clAttachBufferToDevice(buffers[x](), grid.devices[homes[x] = below(grid.devices.size())]());
        }
    }
    for (std::size_t i = 0; i < buffers.size(); ++i)
        check(i);
    std::cout << "right\n";
}

/// User events, callbacks that the program waits for by itself, and a kernel that prints.
void events(const std::string& /*unused*/) {
    const Grid grid;
    const cl::Program program(grid.context, R"(kernel void say(int n) { printf("kernel %d\n", n); })");
    program.build();
    cl::Kernel say(program, "say");
    say.setArg(0, 7);
    cl::UserEvent go(grid.context);
    const std::vector<cl::Event> after{go};
    cl::Event said;
    grid.queues.back().enqueueNDRangeKernel(say, {}, 1, {}, &after, &said);
    std::promise<void> called;
    said.setCallback(
        CL_COMPLETE, [](cl_event, cl_int, void* promise) { static_cast<std::promise<void>*>(promise)->set_value(); },
        &called);
    std::cout << "before" << std::endl; // NOLINT(performance-avoid-endl)
    go.setStatus(CL_COMPLETE);
    called.get_future().wait();
    std::cout << "after\n";

    const cl::UserEvent late(grid.context);
    const std::vector<cl::Event> afterLate{late};
    std::promise<void> freed;
    cl::Buffer buffer = grid.bufferOf(Words(4));
    buffer.setDestructorCallback([](cl_mem, void* promise) { static_cast<std::promise<void>*>(promise)->set_value(); },
                                 &freed);
    grid.queues.front().enqueueFillBuffer(buffer, 1, 0, 16, &afterLate);
    const std::jthread setter([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(isRank(1) ? 10 : 100));
        cl::UserEvent(late).setStatus(CL_COMPLETE);
    });
    grid.queues.front().finish();
    grid.blend(grid.queues.back(), buffer, buffer, 1);
    buffer = {};
    freed.get_future().wait();
}

/// Rank 1 does something of its own.
void diverge(const std::string& how) {
    const Grid grid;
    const bool odd = isRank(1);
    const cl::Buffer x = grid.bufferOf(Words(100'000));
    const cl::Buffer y = grid.bufferOf(Words(100'000));
    const cl::CommandQueue& queue = grid.queues.back();
    if (how == "attached") {
        clAttachBufferToDevice(x(), grid.devices.back()());
        clAttachBufferToDevice(y(), grid.devices.back()());
    }
    grid.blend(grid.queues.front(), x, y, 1);
    if (how == "bytes")
        queue.enqueueWriteBuffer(y, CL_TRUE, 0, 40, Words(10, odd ? 1 : 2).data());
    if (how == "threads") {
        const auto after = [](int milliseconds, auto work) {
            return std::jthread([=] {
                std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
                work();
            });
        };
        const std::jthread one = after(odd ? 200 : 0, [&] { grid.blend(queue, x, y, 2); });
        const std::jthread other = after(100, [&] { queue.enqueueFillBuffer(y, 0, 0, 40); });
    }
    if (odd && how == "exit") {
        std::cerr << "its own reason\n";
        std::exit(0);
    }
    if (how == "abort")
        std::abort();
    if (odd && how == "crash")
        std::raise(SIGKILL);
    grid.blend(queue, x, y, odd && (how == "scalar" || how == "attached") ? 3 : 4);
    grid.blend(grid.queues.front(), y, x, 5);
    if (const cl_uint result = grid.read(y).front(); how != "status")
        std::cout << result << '\n';
    else
        std::exit(odd ? 2 : 0);
}

} // namespace

int main(int argc, char** argv) {
    const std::string launch = argc > 1 ? argv[1] : "";
    try {
        (launch == "seeded"   ? seeded
         : launch == "random" ? shuffled
         : launch == "events" ? events
                              : diverge)(argc > 2 ? argv[2] : "");
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 3;
    }
}
