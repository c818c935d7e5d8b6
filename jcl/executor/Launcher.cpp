#include <jcl/executor/Launcher.h>

#include <jcl/executor/Images.h>
#include <jcl/executor/Quirks.h>
#include <jcl/protocol/Bytes.h>
#include <jcl/protocol/Imaging.h>
#include <jcl/source/Splitter.h>
#include <jcl/system/SharedMemory.h>

#include <algorithm>

namespace jcl::executor {
namespace {

using protocol::Launch;
using protocol::LaunchArgument;
using protocol::NdRange;

/// Whether one call runs the launch's own range, for which the vendor may choose the work-groups.
bool runsAsGiven(const BuiltProgram& program, const Launch& launch) {
    return program.asWritten || (!launch.range.hasGroup() && launch.steps.size() == launch.range.steps());
}

void check(const BuiltProgram& program, const Launch& launch) {
    const NdRange& range = launch.range;
    const auto wholeGroups = [&] {
        return std::ranges::count(range.group, 0) == 0 && launch.steps.begin % range.group[range.cut()] == 0;
    };
    if (launch.kernel >= program.kernels.size() ||
        launch.arguments.size() != program.signatures[launch.kernel].parameters.size() || range.dimensions < 1 ||
        range.dimensions > 3 || launch.steps.empty() || launch.steps.end > range.steps() ||
        (!runsAsGiven(program, launch) && !wholeGroups()))
        throw DeviceError("a launch does not fit its kernel or its range");
}

/// Memory objects created for one launch, which must live until the launch is enqueued.
using Made = std::vector<cl::Memory>;

const cl::Sampler& samplerFor(const Driver& driver, BuiltProgram& program, const LaunchArgument& argument) {
    const auto modes = protocol::unpacked<protocol::SamplerModes>(argument.value);
    const bool normalized = modes.normalized != 0;
    return program.samplers
        .try_emplace({normalized, modes.addressing, modes.filter}, driver.context, normalized ? CL_TRUE : CL_FALSE,
                     modes.addressing, modes.filter)
        .first->second;
}

/// The memory object for a buffer argument of a program that is built as written.
cl::Buffer viewFor(const Driver& driver, const cl::CommandQueue& queue, const Launch& launch,
                   const LaunchArgument& argument, bool constant, const Window& window) {
    const auto overlaps = [&](const LaunchArgument& other) {
        return other.window == argument.window && other.bytes != argument.bytes && other.bytes != window.bytes &&
               other.bytes.overlaps(argument.bytes);
    };
    if (argument.bytes == window.bytes || !quirks::crashesOnOverlappingViews(driver.info) ||
        std::ranges::none_of(launch.arguments, overlaps))
        return window.viewOf(argument.bytes);
    if (!constant)
        return window.viewOf({argument.bytes.begin, window.bytes.end});
    const cl::Buffer copy(driver.context, CL_MEM_READ_ONLY, argument.bytes.size()); // constant memory cannot grow
    queue.enqueueCopyBuffer(window.buffer, copy, window.offsetOf(argument.bytes), 0, argument.bytes.size());
    return copy;
}

/// Returns the index of the kernel's `source::Frame` argument, if it takes one.
std::optional<cl_uint> setArguments(const Driver& driver, const cl::CommandQueue& queue, BuiltProgram& program,
                                    const Launch& launch, const protocol::PooledVector<WindowPointer>& windows,
                                    Made& made) {
    cl::Kernel& kernel = program.kernels[launch.kernel];
    const protocol::Signature& signature = program.signatures[launch.kernel];
    const bool split = signature.splitObstacle.empty();
    auto nextAdded = static_cast<cl_uint>(launch.arguments.size());
    const auto setPointer = [&](cl_uint index, cl_mem memory, cl_ulong base) {
        kernel.setArg(index, sizeof(cl_mem), static_cast<const void*>(&memory));
        if (split)
            kernel.setArg(nextAdded++, base);
    };
    for (cl_uint i = 0; i < launch.arguments.size(); ++i) {
        const LaunchArgument& argument = launch.arguments[i];
        switch (argument.kind) {
        case LaunchArgument::Kind::Value:
            kernel.setArg(i, argument.value.size(), argument.value.data());
            break;
        case LaunchArgument::Kind::Local:
            kernel.setArg(i, cl::Local(argument.bytes.size()));
            break;
        case LaunchArgument::Kind::Window:
            if (const Window& window = existing(windows[i]); program.asWritten && !argument.bytes.empty()) {
                const bool constant = signature.parameters[i].space == protocol::Parameter::Space::Constant;
                setPointer(i, made.emplace_back(viewFor(driver, queue, launch, argument, constant, window))(), 0);
            } else {
                setPointer(i, window.buffer(), window.bytes.begin - argument.bytes.begin);
            }
            break;
        case LaunchArgument::Kind::Image:
            kernel.setArg(i, made.emplace_back(imageFor(driver, queue, existing(windows[i]), argument)));
            break;
        case LaunchArgument::Kind::Sampler:
            kernel.setArg(i, samplerFor(driver, program, argument));
            break;
        case LaunchArgument::Kind::Null:
            setPointer(i, nullptr, 0);
            break;
        case LaunchArgument::Kind::ClientMemory:
            system::preferHugePages({argument.host, argument.bytes.size()});
            made.push_back(cl::Buffer(driver.context, CL_MEM_USE_HOST_PTR,
                                      std::min(argument.bytes.size(), driver.info.maxAllocationBytes), argument.host));
            setPointer(i, made.back()(), argument.bytes.begin);
            break;
        }
    }
    return split ? std::optional(nextAdded) : std::nullopt;
}

cl::NDRange extentOf(const NdRange::Extent& extent, std::uint64_t dimensions) {
    if (dimensions == 1)
        return {extent[0]};
    return dimensions == 2 ? cl::NDRange(extent[0], extent[1]) : cl::NDRange(extent[0], extent[1], extent[2]);
}

NdRange partOf(const Launch& launch) {
    NdRange part = launch.range;
    part.offset.at(part.cut()) += launch.steps.begin;
    part.size.at(part.cut()) = launch.steps.size();
    return part;
}

} // namespace

std::optional<NdRange> singleCallOf(const Launch& launch) {
    if (launch.range.dimensions - 1 >= launch.range.size.size())
        return std::nullopt;
    NdRange part = partOf(launch);
    for (std::size_t d = 0; d < part.size.size(); ++d) {
        if (part.group[d] == 0 || part.size[d] % part.group[d] != 0)
            return std::nullopt;
    }
    part.offset = launch.range.offset;
    return part;
}

namespace {

source::Frame frameOf(const NdRange& range, const NdRange& box) {
    source::Frame frame;
    for (std::size_t d = 0; d < range.dimensions; ++d) {
        frame.globalId[d] = box.offset[d] - range.offset[d];
        frame.globalSize[d] = range.size[d] - box.size[d];
        frame.groupId[d] = frame.globalId[d] / range.group[d];
        frame.numGroups[d] = frame.globalSize[d] / range.group[d];
    }
    return frame;
}

/// A kernel that takes no frame is placed by its global offset.
void enqueuePart(const cl::CommandQueue& queue, cl::Kernel& kernel, std::optional<cl_uint> frameIndex,
                 const Launch& launch, Events* events) {
    const NdRange part = partOf(launch);
    // One call for each way to choose, in each dimension, the whole groups or the remainder. The cut dimension's
    // remainder runs in groups of one: its size varies by job, and some drivers recompile for each group size.
    for (unsigned tails = 0; tails < 1U << part.dimensions; ++tails) {
        NdRange box = part;
        for (std::size_t d = 0; d < part.dimensions; ++d) {
            const std::uint64_t tail = part.size[d] % part.group[d];
            box.size[d] -= tail;
            if ((tails >> d & 1) != 0) {
                box.offset[d] += box.size[d];
                box.size[d] = tail;
                box.group[d] = d == part.cut() ? 1 : tail;
            }
        }
        if (box.items() == 0)
            continue;
        if (frameIndex) {
            kernel.setArg(*frameIndex, frameOf(launch.range, box));
            box.offset = launch.range.offset;
        }
        queue.enqueueNDRangeKernel(kernel, extentOf(box.offset, box.dimensions), extentOf(box.size, box.dimensions),
                                   extentOf(box.group, box.dimensions), nullptr, added(events));
    }
}

/// The program and the windows must live until the call has ended.
void enqueueHostKernel(const cl::CommandQueue& queue, const HostKernel& kernel, const Launch& launch,
                       const protocol::PooledVector<WindowPointer>& windows, Events* events) {
    struct Call {
        const HostKernel* kernel;
        HostArguments arguments;
    } call{&kernel, {}};
    const auto numberAt = [&](std::size_t i) {
        return protocol::unpacked<std::uint64_t>(launch.arguments.at(i).value);
    };
    std::size_t i = 0;
    for (; i < windows.size() && launch.arguments[i].kind == LaunchArgument::Kind::Value; ++i)
        call.arguments.numbers.at(i) = numberAt(i);
    for (std::size_t pointer = 0; i < windows.size(); i += 2)
        call.arguments.pointers.at(pointer++) = existing(windows[i]).shared.get() + numberAt(i + 1);
    const auto run = [](void* copy) {
        const Call& own = *static_cast<const Call*>(copy);
        (*own.kernel)(own.arguments);
    };
    queue.enqueueNativeKernel(run, {&call, sizeof call}, nullptr, nullptr, nullptr, added(events));
}

bool isBufferImage(const LaunchArgument& argument) {
    return argument.kind == LaunchArgument::Kind::Image &&
           protocol::unpacked<protocol::ImageShape>(argument.value).type == CL_MEM_OBJECT_IMAGE1D_BUFFER;
}

/// Releases the objects once all that is in the queue has ended.
void keepUntilDone(const cl::CommandQueue& queue, Made made) {
    cl::Event done;
    queue.enqueueMarkerWithWaitList(nullptr, &done);
    done.setCallback(
        CL_COMPLETE, [](cl_event, cl_int, void* kept) { delete static_cast<Made*>(kept); }, new Made(std::move(made)));
}

} // namespace

void enqueueLaunch(const Driver& driver, const cl::CommandQueue& queue, BuiltProgram& program,
                   protocol::InstructionId id, const Launch& launch,
                   const protocol::PooledVector<WindowPointer>& windows, Events* events) {
    check(program, launch);
    if (!program.hostKernels.empty())
        return enqueueHostKernel(queue, program.hostKernels[launch.kernel], launch, windows, events);
    const NdRange& range = launch.range;
    cl::Kernel& kernel = program.kernels[launch.kernel];
    Made made;
    const std::optional<cl_uint> frameIndex = setArguments(driver, queue, program, launch, windows, made);
    if (runsAsGiven(program, launch)) {
        if (frameIndex)
            kernel.setArg(*frameIndex, source::Frame());
        queue.enqueueNDRangeKernel(
            kernel, extentOf(range.offset, range.dimensions), extentOf(range.size, range.dimensions),
            range.hasGroup() ? extentOf(range.group, range.dimensions) : cl::NullRange, nullptr, added(events));
    } else {
        enqueuePart(queue, kernel, frameIndex, launch, events);
    }
    for (std::size_t i = 0; i < windows.size(); ++i) {
        if (launch.arguments[i].written)
            copyImageBack(driver, queue, existing(windows[i]), launch.arguments[i], id, events);
    }
    if (std::ranges::any_of(launch.arguments, isBufferImage) && quirks::dropsBufferImages(driver.info))
        keepUntilDone(queue, std::move(made));
}

} // namespace jcl::executor
