#include <tests/outside/Layer.h>

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

namespace jcl::readback::hopping {
namespace {

Table next;

struct Twins {
    std::array<cl_command_queue, 2> queues{};
    std::recursive_mutex mutex; // a callback may run within an enqueue, and enqueue more
    size_t turn = 0;
    cl_event last = nullptr;
    size_t references = 1; // the program's own
};

struct State {
    std::mutex mutex;
    std::map<cl_command_queue, std::shared_ptr<Twins>> twins;
};
State& state = *new State; // never destroyed, since programs release objects as they exit

std::shared_ptr<Twins> twinsOf(cl_command_queue queue) {
    const std::lock_guard lock(state.mutex);
    const auto found = state.twins.find(queue);
    return found == state.twins.end() ? nullptr : found->second;
}

/// The first two devices of this one's platform, or nulls.
std::array<cl_device_id, 2> pairOf(cl_device_id device) {
    std::array<cl_device_id, 2> pair{};
    for (cl_platform_id platform : ask<cl_platform_id>(next.clGetDeviceInfo, device, CL_DEVICE_PLATFORM))
        next.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, pair.size(), pair.data(), nullptr);
    return pair;
}

bool endsInHidden(const std::vector<cl_device_id>& devices) {
    return devices.size() > 1 && devices.back() == pairOf(devices.back())[1];
}

/// Stands for a list of devices in a call, with the hidden one added if its partner is there.
struct Widened {
    Widened(cl_uint given, const cl_device_id* devices) : count(given), list(devices) {
        for (cl_uint i = 0; devices != nullptr && i < given; ++i) {
            if (const auto [first, second] = pairOf(devices[i]); devices[i] == first && second != nullptr) {
                storage.assign(devices, devices + given);
                storage.push_back(second);
                count = given + 1;
                list = storage.data();
                partner = i;
            }
        }
    }

    cl_uint count;
    const cl_device_id* list;
    cl_uint partner = 0;
    std::vector<cl_device_id> storage;
};

/// For calls whose second and third parameters are a list of devices.
struct OnBoth {
    template <auto Entry> static auto call(auto first, cl_uint count, const cl_device_id* devices, auto... rest) {
        const Widened both(count, devices);
        return (next.*Entry)(first, both.count, both.list, rest...);
    }
};

struct WithTwin {
    template <auto Entry>
    static cl_command_queue call(cl_context context, cl_device_id device, auto properties, cl_int* status) {
        cl_command_queue queue = (next.*Entry)(context, device, properties, status);
        if (queue == nullptr || device != pairOf(device)[0])
            return queue;
        const auto flags = ask<cl_command_queue_properties>(next.clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES);
        if ((flags.at(0) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0)
            return queue;
        auto twins = std::make_shared<Twins>();
        twins->queues = {queue, (next.*Entry)(context, pairOf(device)[1], properties, status)};
        if (twins->queues[1] == nullptr) { // rather than pass without hopping
            next.clReleaseCommandQueue(queue);
            return nullptr;
        }
        const std::lock_guard lock(state.mutex);
        state.twins[queue] = twins;
        return queue;
    }
};

struct OnTwins {
    template <auto Entry> static cl_int call(cl_command_queue queue) {
        const auto twins = twinsOf(queue);
        const cl_int status = (next.*Entry)(queue);
        return twins && status == CL_SUCCESS ? (next.*Entry)(twins->queues[1]) : status;
    }
};

/// Enqueues on the other queue than last time, behind the last command. With `MayBlock`, the third parameter says
/// whether to block, and that happens outside the lock, since other threads may have to enqueue before it ends.
template <bool MayBlock> struct Hop {
    template <auto Entry> static auto call(cl_command_queue queue, auto... rest) {
        std::tuple arguments(queue, rest...);
        using Result = decltype(std::apply(next.*Entry, arguments));
        constexpr bool isMap = std::is_pointer_v<Result>; // whose status is one more parameter
        constexpr size_t eventAt = sizeof...(rest) - (isMap ? 1 : 0);
        cl_uint& count = std::get<eventAt - 2>(arguments);
        const cl_event*& list = std::get<eventAt - 1>(arguments);
        const auto twins = twinsOf(queue);
        if (!twins || (count == 0) != (list == nullptr))
            return std::apply(next.*Entry, arguments);

        cl_event event = nullptr;
        cl_event* const wanted = std::exchange(std::get<eventAt>(arguments), &event);
        bool blocking = false;
        if constexpr (MayBlock)
            blocking = std::exchange(std::get<2>(arguments), CL_FALSE) != CL_FALSE;
        std::unique_lock lock(twins->mutex);
        std::vector<cl_event> before(list, list + count);
        if (twins->last != nullptr)
            before.push_back(twins->last);
        count = before.size();
        list = before.empty() ? nullptr : before.data();
        std::get<0>(arguments) = twins->queues.at(twins->turn);
        Result result = std::apply(next.*Entry, arguments);
        if (event == nullptr)
            return result;
        twins->turn = 1 - twins->turn;
        next.clRetainEvent(event);
        if (cl_event old = std::exchange(twins->last, event))
            next.clReleaseEvent(old);
        lock.unlock();

        next.clFlush(std::get<0>(arguments)); // as an event must be before another queue waits for it
        if (const cl_int status = blocking ? next.clWaitForEvents(1, &event) : CL_SUCCESS; status != CL_SUCCESS) {
            next.clReleaseEvent(event);
            if constexpr (isMap) {
                if (cl_int* out = std::get<eventAt + 1>(arguments))
                    *out = status;
                return Result{};
            } else {
                return status;
            }
        }
        if (wanted != nullptr)
            *wanted = event;
        else
            next.clReleaseEvent(event);
        return result;
    }
};

cl_int releaseQueue(cl_command_queue queue) {
    if (const auto twins = twinsOf(queue)) {
        std::unique_lock lock(state.mutex);
        if (--twins->references == 0) {
            state.twins.erase(queue);
            lock.unlock();
            if (twins->last != nullptr)
                next.clReleaseEvent(twins->last);
            next.clReleaseCommandQueue(twins->queues[1]);
        }
    }
    return next.clReleaseCommandQueue(queue);
}

cl_int retainQueue(cl_command_queue queue) {
    if (const auto twins = twinsOf(queue)) {
        const std::lock_guard lock(state.mutex);
        ++twins->references;
    }
    return next.clRetainCommandQueue(queue);
}

cl_int getDevices(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id* devices, cl_uint* count) {
    const cl_int status = next.clGetDeviceIDs(platform, type, std::min(room, 1U), devices, count);
    if (status == CL_SUCCESS && count != nullptr)
        *count = 1;
    return status;
}

cl_int getContextInfo(cl_context context, cl_context_info name, size_t room, void* value, size_t* written) {
    auto devices = ask<cl_device_id>(next.clGetContextInfo, context, CL_CONTEXT_DEVICES);
    if (endsInHidden(devices)) {
        devices.pop_back();
        if (name == CL_CONTEXT_DEVICES)
            return answer(devices, room, value, written);
        if (name == CL_CONTEXT_NUM_DEVICES)
            return answer(std::vector{static_cast<cl_uint>(devices.size())}, room, value, written);
    }
    return next.clGetContextInfo(context, name, room, value, written);
}

cl_int getProgramInfo(cl_program program, cl_program_info name, size_t room, void* value, size_t* written) {
    auto devices = ask<cl_device_id>(next.clGetProgramInfo, program, CL_PROGRAM_DEVICES);
    if (!endsInHidden(devices))
        return next.clGetProgramInfo(program, name, room, value, written);
    devices.pop_back();
    switch (name) {
    case CL_PROGRAM_DEVICES:
        return answer(devices, room, value, written);
    case CL_PROGRAM_NUM_DEVICES:
        return answer(std::vector{static_cast<cl_uint>(devices.size())}, room, value, written);
    case CL_PROGRAM_BINARY_SIZES: {
        auto sizes = ask<size_t>(next.clGetProgramInfo, program, name);
        sizes.resize(devices.size());
        return answer(sizes, room, value, written);
    }
    case CL_PROGRAM_BINARIES: {
        std::vector<unsigned char*> places(devices.size());
        if (value != nullptr && room >= std::span(places).size_bytes()) {
            std::copy_n(static_cast<unsigned char**>(value), places.size(), places.begin());
            places.push_back(nullptr); // which skips a device
            const size_t size = std::span(places).size_bytes();
            if (const cl_int status = next.clGetProgramInfo(program, name, size, places.data(), nullptr))
                return status;
            places.pop_back();
        }
        return answer(places, room, value, written);
    }
    default:
        return next.clGetProgramInfo(program, name, room, value, written);
    }
}

cl_program createWithBinary(cl_context context, cl_uint count, const cl_device_id* devices, const size_t* sizes,
                            const unsigned char** binaries, cl_int* statuses, cl_int* status) {
    const Widened both(count, devices);
    if (both.count == count || sizes == nullptr || binaries == nullptr)
        return next.clCreateProgramWithBinary(context, count, devices, sizes, binaries, statuses, status);
    std::vector allSizes(sizes, sizes + count);
    std::vector allBinaries(binaries, binaries + count);
    std::vector<cl_int> allStatuses(both.count);
    allSizes.push_back(sizes[both.partner]);
    allBinaries.push_back(binaries[both.partner]);
    cl_program program = next.clCreateProgramWithBinary(context, both.count, both.list, allSizes.data(),
                                                        allBinaries.data(), allStatuses.data(), status);
    if (statuses != nullptr)
        std::copy_n(allStatuses.begin(), count, statuses);
    return program;
}

cl_int getEventInfo(cl_event event, cl_event_info name, size_t room, void* value, size_t* written) {
    const cl_int status = next.clGetEventInfo(event, name, room, value, written);
    if (status == CL_SUCCESS && name == CL_EVENT_COMMAND_QUEUE && value != nullptr) {
        auto& queue = *static_cast<cl_command_queue*>(value);
        const std::lock_guard lock(state.mutex);
        for (const auto& [shown, twins] : state.twins) {
            if (twins->queues[1] == queue)
                queue = shown;
        }
    }
    return status;
}

} // namespace

void install(Table& table) {
    next = table;
    table.clGetDeviceIDs = getDevices;
    table.clGetContextInfo = getContextInfo;
    table.clGetProgramInfo = getProgramInfo;
    table.clGetEventInfo = getEventInfo;
    table.clCreateProgramWithBinary = createWithBinary;
    table.clRetainCommandQueue = retainQueue;
    table.clReleaseCommandQueue = releaseQueue;
    wrap<OnBoth, &Table::clCreateContext, &Table::clBuildProgram, &Table::clCompileProgram, &Table::clLinkProgram>(
        table);
    wrap<WithTwin, &Table::clCreateCommandQueue, &Table::clCreateCommandQueueWithProperties>(table);
    wrap<OnTwins, &Table::clFlush, &Table::clFinish>(table);
    wrap<Hop<true>, &Table::clEnqueueReadBuffer, &Table::clEnqueueReadBufferRect, &Table::clEnqueueReadImage,
         &Table::clEnqueueWriteBuffer, &Table::clEnqueueWriteBufferRect, &Table::clEnqueueWriteImage,
         &Table::clEnqueueMapBuffer, &Table::clEnqueueMapImage>(table);
    wrap<Hop<false>, &Table::clEnqueueNDRangeKernel, &Table::clEnqueueTask, &Table::clEnqueueCopyBuffer,
         &Table::clEnqueueCopyBufferRect, &Table::clEnqueueCopyImage, &Table::clEnqueueCopyImageToBuffer,
         &Table::clEnqueueCopyBufferToImage, &Table::clEnqueueFillBuffer, &Table::clEnqueueFillImage,
         &Table::clEnqueueUnmapMemObject, &Table::clEnqueueMigrateMemObjects, &Table::clEnqueueMarkerWithWaitList,
         &Table::clEnqueueBarrierWithWaitList>(table);
    // OpenCL 1.1's forms lack a wait list or an event. Its barrier adds nothing to an in-order queue.
    table.clEnqueueMarker = [](cl_command_queue queue, cl_event* event) {
        const cl_event* const none = nullptr;
        return event == nullptr ? next.clEnqueueMarker(queue, event)
                                : Hop<false>::call<&Table::clEnqueueMarkerWithWaitList>(queue, 0U, none, event);
    };
    table.clEnqueueWaitForEvents = [](cl_command_queue queue, cl_uint count, const cl_event* list) {
        cl_event* const none = nullptr;
        return count == 0 ? next.clEnqueueWaitForEvents(queue, count, list)
                          : Hop<false>::call<&Table::clEnqueueBarrierWithWaitList>(queue, count, list, none);
    };
}

} // namespace jcl::readback::hopping
