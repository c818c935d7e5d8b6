// The OpenCL layer behind readback.py. It notes a hash of what a program gets from each read and each map for reading.
//
//   READBACK_LOG      the file to append to. Without it, and in JCL's workers, the layer does nothing
//   READBACK_KEEP     a folder that gets each readback's bytes, in a file named by their hash
//   READBACK_AS_GPU   every device passes for a GPU
//   READBACK_ZERO     a buffer that is created without data holds zeros
//   READBACK_HOPPING  two devices pass for one, and the commands of an in-order queue alternate between them
//
// A line of the log is "ID CALL BYTES RESULT". The first with an ID is written at the enqueue, and the last one counts.
// RESULT is a hash, "error" with a code, or "-" if the program cannot have seen defined data.

#include <CL/cl_layer.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <unistd.h>
#include <utility>
#include <vector>

namespace {

using Table = cl_icd_dispatch;

template <class Wrapper, auto Entry, class Result, class... Parameters>
void wrapEntry(Result (*&function)(Parameters...)) {
    function = [](Parameters... arguments) -> Result { return Wrapper::template call<Entry>(arguments...); };
}

/// Replaces each entry by `Wrapper::call<Entry>`, which takes the same parameters.
template <class Wrapper, auto... Entries> void wrap(Table& table) {
    (wrapEntry<Wrapper, Entries>(table.*Entries), ...);
}

/// Answers a query as OpenCL does.
template <class T> cl_int answer(const std::vector<T>& values, size_t room, void* value, size_t* written) {
    const size_t size = std::span(values).size_bytes();
    if (value != nullptr && room < size)
        return CL_INVALID_VALUE;
    if (value != nullptr)
        std::ranges::copy(values, static_cast<T*>(value));
    if (written != nullptr)
        *written = size;
    return CL_SUCCESS;
}

/// The answer to a query that gives a list; none if it fails.
template <class T, class Query, class Object> std::vector<T> ask(Query query, Object object, cl_uint name) {
    size_t size = 0;
    if (query(object, name, 0, nullptr, &size) != CL_SUCCESS)
        return {};
    std::vector<T> values(size / sizeof(T)); // NOLINT(bugprone-sizeof-expression)
    query(object, name, size, values.data(), nullptr);
    return values;
}

/// The program sees a platform's first device. Its contexts and programs also have the second, always as their last.
/// Commands that an extension's own functions enqueue bypass all layers, so they are not kept in order.
namespace hopping {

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

} // namespace hopping

namespace as_gpu {

Table next;

cl_device_type widened(cl_device_type type) {
    return (type & CL_DEVICE_TYPE_GPU) != 0 ? CL_DEVICE_TYPE_ALL : type;
}

struct AnyType {
    template <auto Entry> static auto call(auto first, cl_device_type type, auto... rest) {
        return (next.*Entry)(first, widened(type), rest...);
    }
};

void install(Table& table) {
    next = table;
    wrap<AnyType, &Table::clGetDeviceIDs, &Table::clCreateContextFromType>(table);
    table.clGetDeviceInfo = [](cl_device_id device, cl_device_info name, size_t room, void* value, size_t* written) {
        const cl_int status = next.clGetDeviceInfo(device, name, room, value, written);
        if (status == CL_SUCCESS && name == CL_DEVICE_TYPE && value != nullptr)
            *static_cast<cl_device_type*>(value) = CL_DEVICE_TYPE_GPU;
        return status;
    };
}

} // namespace as_gpu

namespace zero {

Table next;

void install(Table& table) {
    next = table;
    table.clCreateBuffer = [](cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* status) {
        if (host != nullptr || (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0)
            return next.clCreateBuffer(context, flags, size, host, status);
        const std::unique_ptr<void, void (*)(void*)> zeros(std::calloc(size, 1), std::free);
        return next.clCreateBuffer(context, zeros ? flags | CL_MEM_COPY_HOST_PTR : flags, size, zeros.get(), status);
    };
}

} // namespace zero

/// A read that does not block is hashed within the first call that could tell the program of its end. Until then the
/// program must leave the memory alone. So the layer adds no command and no wait, either of which could hide a fault.
namespace recording {

Table next;

/// Host memory in ascending rows, without the padding between them.
using Rows = std::vector<std::span<const char>>;

struct Readback {
    std::string label; // ID, CALL and BYTES
    Rows rows;
    cl_event event = nullptr;
};

struct State {
    std::recursive_mutex mutex; // releasing an event may run a callback
    std::FILE* log = nullptr;
    std::string keep;
    std::list<Readback> pending;
    std::multimap<const void*, Rows> mapped;
    std::set<cl_mem> blank; // created without data and not used since, as is one that is mapped for pinned memory
};
State& state = *new State; // never destroyed, since programs release objects as they exit

Rows rowsOf(const void* start, std::array<size_t, 3> region, size_t rowPitch = 0, size_t slicePitch = 0) {
    Rows rows;
    for (size_t z = 0; z < region[2]; ++z) {
        for (size_t y = 0; y < region[1]; ++y)
            rows.emplace_back(static_cast<const char*>(start) + z * slicePitch + y * rowPitch, region[0]);
    }
    return rows;
}

Rows rowsOfImage(cl_mem image, const void* start, const size_t* region, size_t rowPitch, size_t slicePitch) {
    const size_t width = region[0] * ask<size_t>(next.clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE).at(0);
    rowPitch = rowPitch != 0 ? rowPitch : width;
    if (ask<cl_mem_object_type>(next.clGetMemObjectInfo, image, CL_MEM_TYPE).at(0) == CL_MEM_OBJECT_IMAGE1D_ARRAY)
        return rowsOf(start, {width, region[1], 1}, slicePitch != 0 ? slicePitch : rowPitch);
    return rowsOf(start, {width, region[1], region[2]}, rowPitch, slicePitch != 0 ? slicePitch : rowPitch * region[1]);
}

bool overlap(const Rows& one, const Rows& other) {
    for (auto a = one.begin(), b = other.begin(); a != one.end() && b != other.end();) {
        if (a->data() + a->size() <= b->data())
            ++a;
        else if (b->data() + b->size() <= a->data())
            ++b;
        else
            return true;
    }
    return false;
}

/// One write a line, so that processes do not mix theirs and a crash loses none.
void note(const std::string& label, const std::string& result) {
    const std::string line = label + ' ' + result + '\n';
    if (::write(::fileno(state.log), line.data(), line.size()) != std::ssize(line)) {
        std::perror("READBACK_LOG");
        std::abort();
    }
}

std::string hashOf(const Rows& rows) {
    const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> hash(XXH3_createState(), XXH3_freeState);
    XXH3_64bits_reset(hash.get());
    for (const auto row : rows)
        XXH3_64bits_update(hash.get(), row.data(), row.size());
    std::array<char, 17> text{};
    std::snprintf(text.data(), text.size(), "%016llx", static_cast<unsigned long long>(XXH3_64bits_digest(hash.get())));
    if (!state.keep.empty()) {
        std::ofstream file(state.keep + '/' + text.data(), std::ios::binary);
        for (const auto row : rows)
            file.write(row.data(), std::ssize(row));
    }
    return text.data();
}

std::string failure(cl_int status) {
    return "error" + std::to_string(status);
}

/// Takes out of the pending readbacks those for which `done` holds.
void retire(auto done) {
    const std::lock_guard lock(state.mutex);
    std::vector<cl_event> events;
    state.pending.remove_if([&](const Readback& readback) {
        if (!done(readback))
            return false;
        events.push_back(readback.event);
        return true;
    });
    for (cl_event event : events)
        next.clReleaseEvent(event);
}

void hashEnded() {
    retire([](const Readback& readback) {
        cl_int status = CL_QUEUED;
        next.clGetEventInfo(readback.event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
        if (status <= CL_COMPLETE)
            note(readback.label, status == CL_COMPLETE ? hashOf(readback.rows) : failure(status));
        return status <= CL_COMPLETE;
    });
}

/// Gives up the readbacks in memory that is reused before the program has waited for them.
void forget(const Rows& rows) {
    retire([&](const Readback& readback) { return overlap(readback.rows, rows); });
}

/// Returns whether it was blank until now.
bool use(cl_mem memory) {
    const std::lock_guard lock(state.mutex);
    return state.blank.erase(memory) != 0;
}

/// Records the command that `enqueue(event)` makes. `rows()` is called only if the arguments were valid.
cl_int record(const char* call, cl_mem memory, bool isMap, cl_bool blocking, cl_event* wanted, auto enqueue,
              auto rows) {
    static const std::string born = std::to_string(std::chrono::steady_clock::now().time_since_epoch().count());
    static size_t count = 0;

    // Only an unfinished command needs an event that the program did not ask for.
    cl_event own = nullptr;
    cl_event* const event = wanted != nullptr || blocking ? wanted : &own;
    const cl_int status = enqueue(event);
    Readback readback{{}, status == CL_SUCCESS ? rows() : Rows{}};
    size_t bytes = 0;
    for (const auto row : readback.rows)
        bytes += row.size();

    const std::lock_guard lock(state.mutex);
    if (!isMap)
        forget(readback.rows);
    readback.label = std::to_string(::getpid()) + '.' + born + '.' + std::to_string(++count) + ' ' + call + ' ' +
                     std::to_string(bytes);
    if (status != CL_SUCCESS) {
        note(readback.label, failure(status));
    } else if (use(memory)) {
        note(readback.label, "-");
    } else if (blocking) {
        note(readback.label, hashOf(readback.rows));
    } else {
        note(readback.label, "-");
        readback.event = *event;
        next.clRetainEvent(*event);
        state.pending.push_back(std::move(readback));
    }
    if (own != nullptr)
        next.clReleaseEvent(own);
    if (blocking)
        hashEnded();
    return status;
}

cl_int readBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size, void* host,
                  cl_uint count, const cl_event* list, cl_event* wanted) {
    return record(
        "clEnqueueReadBuffer", buffer, false, blocking, wanted,
        [&](cl_event* event) {
            return next.clEnqueueReadBuffer(queue, buffer, blocking, offset, size, host, count, list, event);
        },
        [&] { return rowsOf(host, {size, 1, 1}); });
}

cl_int readRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t* origin, const size_t* hostOrigin,
                const size_t* region, size_t rowPitch, size_t slicePitch, size_t hostRowPitch, size_t hostSlicePitch,
                void* host, cl_uint count, const cl_event* list, cl_event* wanted) {
    return record(
        "clEnqueueReadBufferRect", buffer, false, blocking, wanted,
        [&](cl_event* event) {
            return next.clEnqueueReadBufferRect(queue, buffer, blocking, origin, hostOrigin, region, rowPitch,
                                                slicePitch, hostRowPitch, hostSlicePitch, host, count, list, event);
        },
        [&] {
            const size_t row = hostRowPitch != 0 ? hostRowPitch : region[0];
            const size_t slice = hostSlicePitch != 0 ? hostSlicePitch : row * region[1];
            const char* start = static_cast<char*>(host) + hostOrigin[2] * slice + hostOrigin[1] * row + hostOrigin[0];
            return rowsOf(start, {region[0], region[1], region[2]}, row, slice);
        });
}

cl_int readImage(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t* origin, const size_t* region,
                 size_t rowPitch, size_t slicePitch, void* host, cl_uint count, const cl_event* list,
                 cl_event* wanted) {
    return record(
        "clEnqueueReadImage", image, false, blocking, wanted,
        [&](cl_event* event) {
            return next.clEnqueueReadImage(queue, image, blocking, origin, region, rowPitch, slicePitch, host, count,
                                           list, event);
        },
        [&] { return rowsOfImage(image, host, region, rowPitch, slicePitch); });
}

/// Records the map that `map(event, status)` makes, if it is for reading. `rows(start)` is what it covers.
void* recordMap(const char* call, cl_mem memory, cl_bool blocking, cl_map_flags flags, cl_event* wanted, cl_int* out,
                auto map, auto rows) {
    void* start = nullptr;
    const auto enqueue = [&](cl_event* event) {
        cl_int status = CL_SUCCESS;
        start = map(event, &status);
        return status;
    };
    const bool reads = (flags & CL_MAP_READ) != 0;
    const cl_int status =
        reads ? record(call, memory, true, blocking, wanted, enqueue, [&] { return rows(start); }) : enqueue(wanted);
    if (!reads && blocking)
        hashEnded();
    if (status == CL_SUCCESS) {
        const std::lock_guard lock(state.mutex);
        use(memory);
        state.mapped.emplace(start, rows(start));
    }
    if (out != nullptr)
        *out = status;
    return start;
}

void* mapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags, size_t offset, size_t size,
                cl_uint count, const cl_event* list, cl_event* wanted, cl_int* out) {
    return recordMap(
        "clEnqueueMapBuffer", buffer, blocking, flags, wanted, out,
        [&](cl_event* event, cl_int* status) {
            return next.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size, count, list, event, status);
        },
        [&](const void* start) { return rowsOf(start, {size, 1, 1}); });
}

void* mapImage(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags, const size_t* origin,
               const size_t* region, size_t* rowPitch, size_t* slicePitch, cl_uint count, const cl_event* list,
               cl_event* wanted, cl_int* out) {
    return recordMap(
        "clEnqueueMapImage", image, blocking, flags, wanted, out,
        [&](cl_event* event, cl_int* status) {
            return next.clEnqueueMapImage(queue, image, blocking, flags, origin, region, rowPitch, slicePitch, count,
                                          list, event, status);
        },
        [&](const void* start) {
            return rowsOfImage(image, start, region, *rowPitch, slicePitch != nullptr ? *slicePitch : 0);
        });
}

cl_int unmap(cl_command_queue queue, cl_mem memory, void* start, cl_uint count, const cl_event* list, cl_event* event) {
    {
        const std::lock_guard lock(state.mutex);
        if (const auto map = state.mapped.extract(start))
            forget(map.mapped());
    }
    return next.clEnqueueUnmapMemObject(queue, memory, start, count, list, event);
}

cl_int setCallback(cl_event event, cl_int when, void (*function)(cl_event, cl_int, void*), void* data) {
    if (when != CL_COMPLETE || function == nullptr)
        return next.clSetEventCallback(event, when, function, data);
    using Callback = std::pair<decltype(function), void*>;
    auto* callback = new Callback(function, data);
    const auto hashFirst = [](cl_event ended, cl_int status, void* pointer) {
        const std::unique_ptr<Callback> own(static_cast<Callback*>(pointer));
        hashEnded();
        own->first(ended, status, own->second);
    };
    const cl_int status = next.clSetEventCallback(event, when, hashFirst, callback);
    if (status != CL_SUCCESS)
        delete callback;
    return status;
}

/// For calls that may put data into the memory objects that they name.
struct Uses {
    template <auto Entry> static auto call(auto... arguments) {
        const auto useIfMemory = [](auto argument) {
            if constexpr (std::is_same_v<decltype(argument), cl_mem>)
                use(argument);
        };
        (useIfMemory(arguments), ...);
        return (next.*Entry)(arguments...);
    }
};

struct Writes {
    template <auto Entry> static cl_int call(cl_command_queue queue, cl_mem memory, cl_bool blocking, auto... rest) {
        const cl_int status = Uses::call<Entry>(queue, memory, blocking, rest...);
        if (blocking)
            hashEnded();
        return status;
    }
};

/// For calls that may tell the program that a command has ended.
struct Tells {
    template <auto Entry> static cl_int call(auto... arguments) {
        const cl_int status = (next.*Entry)(arguments...);
        hashEnded();
        return status;
    }
};

void install(Table& table, const char* log) {
    next = table;
    state.log = std::fopen(log, "ae");
    if (state.log == nullptr) {
        std::perror(log);
        std::abort();
    }
    if (const char* keep = std::getenv("READBACK_KEEP"))
        state.keep = keep;

    table.clEnqueueReadBuffer = readBuffer;
    table.clEnqueueReadBufferRect = readRect;
    table.clEnqueueReadImage = readImage;
    table.clEnqueueMapBuffer = mapBuffer;
    table.clEnqueueMapImage = mapImage;
    table.clEnqueueUnmapMemObject = unmap;
    table.clSetEventCallback = setCallback;
    wrap<Tells, &Table::clFinish, &Table::clWaitForEvents, &Table::clGetEventInfo, &Table::clGetEventProfilingInfo>(
        table);
    wrap<Writes, &Table::clEnqueueWriteBuffer, &Table::clEnqueueWriteBufferRect, &Table::clEnqueueWriteImage>(table);
    wrap<Uses, &Table::clEnqueueCopyBuffer, &Table::clEnqueueCopyBufferRect, &Table::clEnqueueCopyImageToBuffer,
         &Table::clEnqueueFillBuffer, &Table::clCreateSubBuffer, &Table::clReleaseMemObject>(table);
    table.clCreateBuffer = [](cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* status) {
        cl_mem buffer = next.clCreateBuffer(context, flags, size, host, status);
        // Other buffers may be filled by an extension's functions, which no layer sees.
        if (buffer != nullptr && host == nullptr && (flags & CL_MEM_ALLOC_HOST_PTR) != 0) {
            const std::lock_guard lock(state.mutex);
            state.blank.insert(buffer);
        }
        return buffer;
    };
    table.clCreateImage = [](cl_context context, cl_mem_flags flags, const cl_image_format* format,
                             const cl_image_desc* description, void* host, cl_int* status) {
        if (description != nullptr)
            use(description->buffer);
        return next.clCreateImage(context, flags, format, description, host, status);
    };
    table.clSetKernelArg = [](cl_kernel kernel, cl_uint index, size_t size, const void* value) {
        if (cl_mem memory = nullptr; value != nullptr && size == sizeof(cl_mem)) {
            std::memcpy(&memory, value, size);
            use(memory);
        }
        return next.clSetKernelArg(kernel, index, size, value);
    };
}

} // namespace recording

} // namespace

extern "C" [[gnu::visibility("default")]] cl_int clGetLayerInfo(cl_layer_info name, size_t room, void* value,
                                                                size_t* written) {
    if (name != CL_LAYER_API_VERSION)
        return CL_INVALID_VALUE;
    return answer(std::vector<cl_layer_api_version>{CL_LAYER_API_VERSION_100}, room, value, written);
}

extern "C" [[gnu::visibility("default")]] cl_int clInitLayer(cl_uint entries, const Table* target, cl_uint* ownEntries,
                                                             const Table** own) {
    constexpr size_t known = sizeof(Table) / sizeof(void*);
    // A process may hold two loaders. Either's table serves both, since each call goes on by its object's own table.
    static const Table table = [&] {
        Table built{};
        std::memcpy(&built, target, std::min<size_t>(entries, known) * sizeof(void*));
        const char* log = std::getenv("READBACK_LOG");
        if (log == nullptr || std::getenv("JCL_IN_WORKER") != nullptr)
            return built;
        if (std::getenv("READBACK_HOPPING") != nullptr)
            hopping::install(built);
        if (std::getenv("READBACK_AS_GPU") != nullptr)
            as_gpu::install(built);
        if (std::getenv("READBACK_ZERO") != nullptr)
            zero::install(built);
        recording::install(built, log);
        return built;
    }();
    *ownEntries = std::min<size_t>(entries, known);
    *own = &table;
    return CL_SUCCESS;
}

// ocl-icd 2.3.5 rejects a layer that has only the older way to start.
extern "C" [[gnu::visibility("default")]] cl_int clInitLayerWithProperties(cl_uint entries, const Table* target,
                                                                           cl_uint* ownEntries, const Table** own,
                                                                           const cl_properties* /*properties*/) {
    return clInitLayer(entries, target, ownEntries, own);
}

extern "C" [[gnu::visibility("default")]] cl_int clDeinitLayer() {
    return CL_SUCCESS;
}
