#include <tests/bench/baselines/SmallCommands.h>

#include <jcl/cli/bench/Timing.h>
#include <tests/bench/baselines/OpenCl.h>
#include <tests/bench/harness/Subprocess.h>

#include <CL/cl_ext_snucl.h>

#include <iostream>

namespace jcl::benchmarks {

void serveSmallCommands(bool attached) {
    Subprocess::limitLife(lifeSeconds);
    const std::vector<cl::Device> devices = allDevices();
    const cl::Context context(devices);
    const auto program =
        build(context, "kernel void count(global int* n) { ++*n; }", "count").getInfo<CL_KERNEL_PROGRAM>();
    struct Node {
        cl::CommandQueue queue;
        cl::Kernel kernel;
        cl::Buffer counter;
        cl::Buffer received;
    };
    std::vector<Node> nodes;
    cl_int total = 0;
    for (const cl::Device& device : devices) {
        const auto word = [&] {
            const cl::Buffer buffer(context, CL_MEM_COPY_HOST_PTR, sizeof total, &total);
            if (attached && clAttachBufferToDevice(buffer(), device()) != CL_SUCCESS)
                throw std::runtime_error("a buffer cannot be attached");
            return buffer;
        };
        nodes.push_back({{context, device}, {program, "count"}, word(), word()});
        nodes.back().kernel.setArg(0, nodes.back().counter);
    }
    for (cl_int steps = 0; std::cin >> steps;) {
        std::ignore = std::time(nullptr); // where replicas wait for each other
        const double seconds = cli::secondsOf([&] {
            for (std::size_t i = 0; i < steps * nodes.size(); ++i) {
                const Node& node = nodes[i % nodes.size()];
                node.queue.enqueueNDRangeKernel(node.kernel, {}, 1);
                node.queue.enqueueCopyBuffer(node.counter, nodes[(i + 1) % nodes.size()].received, 0, 0, sizeof total);
            }
            for (const Node& node : nodes)
                node.queue.finish();
        });
        total += steps;
        for (const Node& node : nodes) {
            cl_int count = 0;
            node.queue.enqueueReadBuffer(node.received, CL_TRUE, 0, sizeof count, &count);
            if (count != total)
                throw std::runtime_error("wrong result: a counter is " + std::to_string(count));
        }
        std::cout << seconds << '\n' << std::flush;
    }
}

} // namespace jcl::benchmarks
