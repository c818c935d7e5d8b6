#include <tests/outside/Layer.h>

#include <xxhash.h>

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
#include <unistd.h>
#include <utility>
#include <vector>

namespace jcl::readback::recording {
namespace {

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

} // namespace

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

} // namespace jcl::readback::recording
