#include <tests/differential/Player.h>

#include <xxhash.h>

#include <cstdlib>
#include <cstring>
#include <deque>
#include <memory>
#include <span>

namespace jcl::differential {
namespace {

using Bytes = std::span<unsigned char>;

/// No two words are alike, so bytes that land in the wrong place show. But a few salts repeat one byte.
void scribble(Bytes bytes, std::uint32_t salt) {
    if (salt % 8 == 1) {
        std::ranges::fill(bytes, (salt & 8) != 0 ? 0 : salt >> 24);
        return;
    }
    std::uint64_t word = salt;
    const auto next = [&] { return &(word += 0x9e3779b97f4a7c15); };
    std::size_t at = 0;
    for (; at + sizeof word <= bytes.size(); at += sizeof word)
        std::memcpy(&bytes[at], next(), sizeof word);
    std::memcpy(bytes.data() + at, next(), bytes.size() - at);
}

std::uint64_t hashOf(const unsigned char* bytes, const std::vector<Span>& spans) {
    std::uint64_t hash = 0;
    for (const Span span : spans)
        hash = XXH3_64bits_withSeed(bytes + span.begin, span.size(), hash);
    return hash;
}

cl::NDRange rangeOf(const Triple& sizes, std::size_t dimensions) {
    return dimensions == 1   ? cl::NDRange(sizes[0])
           : dimensions == 2 ? cl::NDRange(sizes[0], sizes[1])
                             : cl::NDRange(sizes[0], sizes[1], sizes[2]);
}

class Player {
public:
    Player(const Sequence& sequence, const std::vector<Kernel>& kernels, Devices& devices)
        : _sequence(sequence), _kernels(kernels), _devices(devices), _buffers(sequence.memories.size()) {}

    /// After an error, commands may still be using the host's memory.
    ~Player() {
        for (const cl::CommandQueue& queue : _devices.queues)
            clFinish(queue());
    }

    std::map<std::size_t, std::uint64_t> playAll() {
        for (const Command& command : _sequence.commands) {
            switchTo(_devices.queues[command.queue % _devices.queues.size()]);
            _blocks = command.blocks ? CL_TRUE : CL_FALSE;
            std::visit([&](const auto& action) { enqueue(action); }, command.action);
            ++_number;
        }
        for (const cl::CommandQueue& queue : _devices.queues)
            queue.finish();
        for (const cl::Event& event : _events)
            event.wait();
        for (const Readback& readback : _readbacks)
            _hashes[readback.number] = hashOf(readback.bytes, readback.defined);
        return _hashes;
    }

private:
    struct Readback {
        std::size_t number;
        const unsigned char* bytes;
        std::vector<Span> defined;
    };

    /// Within one queue, its own order must be enough.
    void switchTo(const cl::CommandQueue& queue) {
        _waits.clear();
        if (_queue != nullptr && _queue != &queue) {
            _queue->flush();
            _waits.push_back(_events.back());
        }
        _queue = &queue;
    }

    cl::Event* newEvent() { return &_events.emplace_back(); }

    /// Memory that lasts until all commands have ended.
    unsigned char* hostBytes(std::size_t size, std::uint32_t salt) {
        _host.push_back(std::make_unique_for_overwrite<unsigned char[]>(size));
        scribble({_host.back().get(), size}, salt);
        return _host.back().get();
    }

    /// Made at its first use, while earlier commands run.
    const cl::Buffer& buffer(std::size_t index) {
        const Memory& memory = _sequence.memories[index];
        cl::Buffer& made = _buffers[index];
        if (made() != nullptr)
            return made;
        const cl_mem_flags access = memory.readOnly ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE;
        const std::size_t size = memory.bytes.size();
        if (memory.root != index) {
            const cl_buffer_region region{memory.bytes.begin, size};
            made = cl::Buffer(buffer(memory.root)).createSubBuffer(access, CL_BUFFER_CREATE_TYPE_REGION, &region);
        } else if (memory.host == Memory::Host::Used) {
            constexpr std::size_t page = 4096;
            auto* bytes = static_cast<unsigned char*>(std::aligned_alloc(page, (size + page - 1) / page * page));
            scribble({bytes, size}, memory.salt);
            made = cl::Buffer(_devices.context, access | CL_MEM_USE_HOST_PTR, size, bytes);
            made.setDestructorCallback([](cl_mem, void* used) { std::free(used); }, bytes);
        } else if (memory.host == Memory::Host::Copied) {
            made = cl::Buffer(_devices.context, access | CL_MEM_COPY_HOST_PTR, size, hostBytes(size, memory.salt));
        } else {
            made = cl::Buffer(_devices.context, access, size);
        }
        return made;
    }

    void enqueue(const Read& read) {
        const auto& [memory, bytes] = read.from;
        unsigned char* to = hostBytes(bytes.size(), 0);
        _queue->enqueueReadBuffer(buffer(memory), _blocks, bytes.begin, bytes.size(), to, &_waits, newEvent());
        readBack(to, read.defined);
    }

    void enqueue(const Write& write) {
        const auto& [memory, bytes] = write.to;
        unsigned char* from = hostBytes(bytes.size(), write.salt);
        _queue->enqueueWriteBuffer(buffer(memory), _blocks, bytes.begin, bytes.size(), from, &_waits, newEvent());
        if (_blocks == CL_TRUE) // the memory is the program's again
            std::memset(from, 0, bytes.size());
    }

    /// The bindings know a pattern's size only from its type.
    void enqueue(const Fill& fill) {
        const auto& [memory, bytes] = fill.to;
        const cl_int status = clEnqueueFillBuffer(
            (*_queue)(), buffer(memory)(), hostBytes(fill.patternBytes, fill.salt), fill.patternBytes, bytes.begin,
            bytes.size(), _waits.size(), _waits.empty() ? nullptr : &_waits.front()(), &(*newEvent())());
        if (status != CL_SUCCESS)
            throw cl::Error(status, "clEnqueueFillBuffer");
    }

    void enqueue(const Copy& copy) {
        _queue->enqueueCopyBuffer(buffer(copy.from.memory), buffer(copy.to.memory), copy.from.bytes.begin,
                                  copy.to.bytes.begin, copy.to.bytes.size(), &_waits, newEvent());
    }

    void enqueue(const Rectangle& one) {
        const std::size_t size = one.size[0] * one.size[1] * one.size[2];
        unsigned char* host = hostBytes(size, one.salt);
        if (one.writes) {
            _queue->enqueueWriteBufferRect(buffer(one.memory), _blocks, one.origin, Triple{}, one.size, one.rowPitch,
                                           one.slicePitch, 0, 0, host, &_waits, newEvent());
            return;
        }
        _queue->enqueueReadBufferRect(buffer(one.memory), _blocks, one.origin, Triple{}, one.size, one.rowPitch,
                                      one.slicePitch, 0, 0, host, &_waits, newEvent());
        readBack(host, {{0, size}});
    }

    void enqueue(const Map& map) {
        constexpr std::array<cl_map_flags, 4> flags{CL_MAP_READ, CL_MAP_WRITE, CL_MAP_READ | CL_MAP_WRITE,
                                                    CL_MAP_WRITE_INVALIDATE_REGION};
        const auto& [memory, bytes] = map.region;
        auto* lent = static_cast<unsigned char*>(
            _queue->enqueueMapBuffer(buffer(memory), _blocks, flags.at(static_cast<std::size_t>(map.purpose)),
                                     bytes.begin, bytes.size(), &_waits, newEvent()));
        if (_blocks == CL_FALSE)
            _events.back().wait();
        if (map.reads())
            _hashes[_number] = hashOf(lent, map.defined);
        scribble({lent + map.changed.begin, map.changed.size()}, map.salt);
        _queue->enqueueUnmapMemObject(buffer(memory), lent, nullptr, newEvent());
    }

    const cl::Kernel& withArguments(const Launch& launch, const char* suffix) {
        const Kernel& kernel = _kernels[launch.kernel];
        cl::Kernel& built = _devices.kernels.at(kernel.name + suffix);
        cl_uint next = 0;
        for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
            const auto& [memory, bytes] = launch.arguments[i];
            built.setArg(next++, buffer(memory));
            built.setArg(next++, static_cast<cl_int>(bytes.begin / kernel.parameters[i].elementBytes));
        }
        const Scalars& s = launch.scalars;
        for (const std::size_t value : {s.w, s.h, s.d, s.shift, s.stride, s.bound, s.rounds, s.flag, s.salt})
            built.setArg(next++, static_cast<cl_uint>(value));
        if (kernel.tile == Kernel::Tile::Argument)
            built.setArg(next, cl::Local(sizeof(cl_uint) * launch.group[0] * launch.group[1] * launch.group[2]));
        return built;
    }

    void enqueue(const Launch& launch) {
        const Kernel& kernel = _kernels[launch.kernel];
        if (kernel.has(&Pattern::before))
            _queue->enqueueNDRangeKernel(withArguments(launch, "before"), cl::NullRange, 1, 1, &_waits, newEvent());
        const auto unlessZero = [&](const Triple& sizes) {
            return sizes == Triple{} ? cl::NullRange : rangeOf(sizes, kernel.dimensions);
        };
        _queue->enqueueNDRangeKernel(withArguments(launch, ""), unlessZero(launch.offset),
                                     rangeOf(launch.size, kernel.dimensions), unlessZero(launch.group), &_waits,
                                     newEvent());
        if (kernel.has(&Pattern::after))
            _queue->enqueueNDRangeKernel(withArguments(launch, "after"), cl::NullRange, 1, 1, nullptr, newEvent());
        if (_blocks == CL_TRUE)
            _queue->finish();
    }

    /// What a blocking read returns is hashed at once, so that bytes which come late do not count.
    void readBack(const unsigned char* bytes, const std::vector<Span>& defined) {
        if (_blocks == CL_TRUE)
            _hashes[_number] = hashOf(bytes, defined);
        else
            _readbacks.push_back({_number, bytes, defined});
    }

    const Sequence& _sequence;
    const std::vector<Kernel>& _kernels;
    Devices& _devices;
    std::vector<std::unique_ptr<unsigned char[]>> _host;
    std::vector<cl::Buffer> _buffers;
    std::deque<cl::Event> _events;
    std::vector<Readback> _readbacks;
    std::map<std::size_t, std::uint64_t> _hashes;

    // Of the current command.
    std::size_t _number = 0;
    const cl::CommandQueue* _queue = nullptr;
    cl_bool _blocks = CL_FALSE;
    std::vector<cl::Event> _waits;
};

} // namespace

std::map<std::size_t, std::uint64_t> play(const Sequence& sequence, const std::vector<Kernel>& kernels,
                                          Devices& devices) {
    return Player(sequence, kernels, devices).playAll();
}

} // namespace jcl::differential
