// SnuCL's collectives. They run on a jcl::Team, with buffers that wrap the driver's.

#include <CL/cl_ext_snucl.h>
#include <jcl/Team.h>
#include <jcl/api/BufferState.h>
#include <jcl/api/DeviceRegistry.h>
#include <jcl/api/States.h>
#include <jcl/icd/Enqueuing.h>
#include <jcl/icd/Memory.h>
#include <jcl/icd/Platform.h>
#include <jcl/icd/Session.h>

namespace jcl::icd {
namespace {

using detail::Internals;
using std::size_t;

/// The buffers of one side of a collective, and how many blocks each has.
struct Side {
    const cl_mem* buffers;
    const size_t* offsets;
    size_t count;
    size_t blocks;
};

/// A collective whose arguments have been checked.
struct Exchange {
    struct Part {
        Ref<Memory> buffer;
        protocol::Interval bytes;
    };
    using Run = Future (*)(const Team&, const std::vector<Region>& sources, const std::vector<Region>& destinations);

    ElementType type;
    Run run;
    std::vector<protocol::DeviceId> devices = {}; ///< One for each rank; for a gather or a reduce, only the root's.
    std::vector<Part> sources = {};
    std::vector<Part> destinations = {};

    void operator()(TaskHandles& handles) const;
};

Grid gridOfTheEngine() {
    std::vector<protocol::DeviceInfo> devices;
    for (const plan::Member& member : theEngine().members())
        devices.push_back(member.info);
    return Internals::make<Grid>(
        {Session::get().engine(), std::make_shared<detail::DeviceRegistry>(devices), Session::get().programs()});
}

void Exchange::operator()(TaskHandles& handles) const {
    const Grid grid = gridOfTheEngine();
    std::map<const Storage*, AnyBuffer> buffers;
    const auto regionsOf = [&](const std::vector<Part>& parts) {
        std::vector<Region> regions;
        for (const auto& [memory, bytes] : parts) {
            const Storage& storage = *memory->storage;
            AnyBuffer& buffer = buffers[&storage];
            if (!Internals::pointer(buffer))
                buffer = Internals::wrap<AnyBuffer>(std::make_shared<Internals::BufferState>(
                    type, storage.size - (storage.size % type.size), Internals::state(grid), storage.id()));
            regions.emplace_back(buffer, bytes.begin / type.size, bytes.size() / type.size);
        }
        return regions;
    };
    std::vector<jcl::Device> ranks;
    for (size_t rank = 0; rank < std::max(sources.size(), destinations.size()); ++rank)
        ranks.push_back(grid.devices()[devices[rank % devices.size()].value]);
    const Future future = run(Team(grid, ranks), regionsOf(sources), regionsOf(destinations));
    std::ranges::move(Internals::state(future).handles, std::back_inserter(handles));
}

ElementType elementTypeOfChannel(cl_channel_type type) {
    switch (type) {
    case CL_SIGNED_INT32:
        return ElementType::of<cl_int>();
    case CL_UNSIGNED_INT32:
        return ElementType::of<cl_uint>();
    case CL_FLOAT:
        return ElementType::of<float>();
    case CL_DOUBLE:
        return ElementType::of<double>();
    default:
        throw StatusError{CL_INVALID_VALUE};
    }
}

std::vector<Exchange::Part> partsOf(const Enqueuing& call, const Side& side, size_t blockBytes, size_t elementBytes) {
    require(side.buffers != nullptr && blockBytes <= SIZE_MAX / side.blocks, CL_INVALID_VALUE);
    std::vector<Exchange::Part> parts;
    for (size_t i = 0; i < side.count; ++i) {
        Memory& buffer = call.buffer(side.buffers[i]);
        parts.push_back(
            {&buffer, buffer.part(side.offsets != nullptr ? side.offsets[i] : 0, blockBytes * side.blocks)});
        require((parts.back().bytes.begin | blockBytes) % elementBytes == 0, CL_INVALID_VALUE);
    }
    return parts;
}

/// The ranks of a collective on the virtual device take its members in turn.
protocol::DeviceId memberFor(size_t rank) {
    const std::vector<protocol::DeviceId> members = theEngine().present();
    return members.empty() ? protocol::DeviceId() : members[rank % members.size()];
}

/// Orders the collective in every queue: it follows a marker in each, and each queue's event follows it.
void enqueueExchange(cl_command_type type, Exchange exchange, const cl_command_queue* queues, const Side& sources,
                     const Side& destinations, size_t blockBytes, cl_uint waitCount, const cl_event* waitList,
                     cl_event* events) {
    require(queues != nullptr && sources.count > 0 && destinations.count > 0, CL_INVALID_VALUE);
    std::vector<Enqueuing> calls;
    for (size_t i = 0; i < destinations.count; ++i) {
        const Queue& queue =
            calls.emplace_back(queues[i], waitCount, waitList, events != nullptr ? events + i : nullptr).queue;
        require(queue.context == calls.front().queue.context, CL_INVALID_CONTEXT);
        require(exchange.type != ElementType::of<double>() || queue.device->info().doubles, CL_INVALID_OPERATION);
        exchange.devices.push_back(queue.device->isVirtual() ? memberFor(i) : queue.device->id().value());
    }
    exchange.sources = partsOf(calls.front(), sources, blockBytes, exchange.type.size);
    exchange.destinations = partsOf(calls.front(), destinations, blockBytes, exchange.type.size);
    for (auto part = exchange.destinations.begin(); part != exchange.destinations.end(); ++part) {
        const auto overlaps = [&](const Exchange::Part& other) {
            return other.buffer->storage == part->buffer->storage && other.bytes.overlaps(part->bytes);
        };
        require(std::none_of(exchange.destinations.begin(), part, overlaps), CL_MEM_COPY_OVERLAP);
    }

    std::vector<Ref<Event>> markers;
    for (size_t i = 1; i < calls.size(); ++i)
        calls.front().awaited.push_back(
            markers.emplace_back(Enqueuing(queues[i], 0, nullptr, nullptr).submit({type})).get());
    const bool combines = exchange.type.size > 1; // and so may have to build its kernel
    const Ref<Event> all = calls.front().submit({.type = type, .start = std::move(exchange), .slow = combines});
    for (size_t i = 1; i < calls.size(); ++i) {
        calls[i].awaited = {all.get()};
        calls[i].submit({type});
    }
}

template <cl_command_type type>
Future runOnTeam(const Team& team, const std::vector<Region>& from, const std::vector<Region>& to) {
    switch (type) {
    case CL_COMMAND_BROADCAST_BUFFER:
        return team.broadcast(from.front(), to);
    case CL_COMMAND_SCATTER_BUFFER:
        return team.scatter(from.front(), to);
    case CL_COMMAND_GATHER_BUFFER:
        return team.gather(from, to.front());
    case CL_COMMAND_ALLGATHER_BUFFER:
        return team.allGather(from, to);
    case CL_COMMAND_ALLTOALL_BUFFER:
        return team.allToAll(from, to);
    case CL_COMMAND_REDUCE_BUFFER:
        return team.reduce(from, to.front(), Operator::Sum);
    case CL_COMMAND_ALLREDUCE_BUFFER:
        return team.allReduce(from, to, Operator::Sum);
    case CL_COMMAND_REDUCESCATTER_BUFFER:
        return team.reduceScatter(from, to, Operator::Sum);
    default:
        return team.scan(from, to, Operator::Sum);
    }
}

/// With a channel type, it is a reduction.
template <cl_command_type type, class... Channel> Exchange exchangeOf(Channel... channel) {
    Exchange exchange{ElementType::of<std::uint8_t>(), runOnTeam<type>};
    ((exchange.type = elementTypeOfChannel(channel)), ...);
    return exchange;
}

template <cl_command_type type>
void fromOne(cl_command_queue* queues, cl_mem source, cl_uint count, cl_mem* destinations, size_t sourceOffset,
             size_t* offsets, size_t cb, cl_uint waitCount, const cl_event* waitList, cl_event* events) {
    enqueueExchange(type, exchangeOf<type>(), queues,
                    {&source, &sourceOffset, 1, type == CL_COMMAND_SCATTER_BUFFER ? count : 1},
                    {destinations, offsets, count, 1}, cb, waitCount, waitList, events);
}

template <cl_command_type type, class... Channel> struct ToOne {
    static void call(cl_command_queue queue, cl_uint count, cl_mem* sources, cl_mem destination, size_t* offsets,
                     size_t destinationOffset, size_t cb, Channel... channel, cl_uint waitCount,
                     const cl_event* waitList, cl_event* event) {
        enqueueExchange(type, exchangeOf<type>(channel...), &queue, {sources, offsets, count, 1},
                        {&destination, &destinationOffset, 1, type == CL_COMMAND_GATHER_BUFFER ? count : 1}, cb,
                        waitCount, waitList, event);
    }
};

template <cl_command_type type, class... Channel> struct AmongAll {
    static void call(cl_command_queue* queues, cl_uint count, cl_mem* sources, cl_mem* destinations,
                     size_t* sourceOffsets, size_t* destinationOffsets, size_t cb, Channel... channel,
                     cl_uint waitCount, const cl_event* waitList, cl_event* events) {
        const bool allFrom = type == CL_COMMAND_ALLTOALL_BUFFER || type == CL_COMMAND_REDUCESCATTER_BUFFER;
        const bool allTo = type == CL_COMMAND_ALLTOALL_BUFFER || type == CL_COMMAND_ALLGATHER_BUFFER;
        enqueueExchange(type, exchangeOf<type>(channel...), queues,
                        {sources, sourceOffsets, count, allFrom ? count : 1},
                        {destinations, destinationOffsets, count, allTo ? count : 1}, cb, waitCount, waitList, events);
    }
};

/// `Declared` is the function's type in the header.
template <class Declared, auto function> void* addressOf() {
    Declared* const checked = entry<function>;
    return reinterpret_cast<void*>(checked);
}

} // namespace

void* findCollective(std::string_view name) {
#define JCL_NAMED(declared, ...) {#declared, addressOf<decltype(declared), __VA_ARGS__>()}
    const std::map<std::string_view, void*> all{
        JCL_NAMED(clEnqueueBroadcastBuffer, fromOne<CL_COMMAND_BROADCAST_BUFFER>),
        JCL_NAMED(clEnqueueScatterBuffer, fromOne<CL_COMMAND_SCATTER_BUFFER>),
        JCL_NAMED(clEnqueueGatherBuffer, ToOne<CL_COMMAND_GATHER_BUFFER>::call),
        JCL_NAMED(clEnqueueReduceBuffer, ToOne<CL_COMMAND_REDUCE_BUFFER, cl_channel_type>::call),
        JCL_NAMED(clEnqueueAllGatherBuffer, AmongAll<CL_COMMAND_ALLGATHER_BUFFER>::call),
        JCL_NAMED(clEnqueueAlltoAllBuffer, AmongAll<CL_COMMAND_ALLTOALL_BUFFER>::call),
        JCL_NAMED(clEnqueueAllReduceBuffer, AmongAll<CL_COMMAND_ALLREDUCE_BUFFER, cl_channel_type>::call),
        JCL_NAMED(clEnqueueReduceScatterBuffer, AmongAll<CL_COMMAND_REDUCESCATTER_BUFFER, cl_channel_type>::call),
        JCL_NAMED(clEnqueueScanBuffer, AmongAll<CL_COMMAND_SCAN_BUFFER, cl_channel_type>::call)};
    const auto found = all.find(name);
    return found == all.end() ? nullptr : found->second;
}

} // namespace jcl::icd
