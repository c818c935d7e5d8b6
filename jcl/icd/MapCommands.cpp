// Maps. A buffer's map points into its storage's `mapMemory`; an image's map points to a copy of its rows.

#include <jcl/icd/RectCommands.h>
#include <jcl/system/ForkCopies.h>
#include <jcl/system/Memory.h>
#include <jcl/system/SharedMemory.h>

namespace jcl::icd {
namespace {

using std::size_t;

/// Returns whether the map may write.
bool checkMap(const Memory& memory, cl_map_flags flags) {
    require((flags & ~cl_map_flags{CL_MAP_READ | CL_MAP_WRITE}) == 0 || flags == CL_MAP_WRITE_INVALIDATE_REGION,
            CL_INVALID_VALUE);
    memory.requireHostAccess((flags & CL_MAP_READ) != 0, (flags & ~cl_map_flags{CL_MAP_READ}) != 0);
    return flags != CL_MAP_READ;
}

void* mapBuffer(cl_command_queue queue, cl_mem handle, cl_bool blocking, cl_map_flags flags, size_t offset, size_t size,
                cl_uint count, const cl_event* waitList, cl_event* event) {
    const Enqueuing call(queue, count, waitList, event);
    const Ref<Memory> buffer(&call.buffer(handle));
    const protocol::Interval bytes = buffer->part(offset, size);
    const bool writes = checkMap(*buffer, flags);
    const std::shared_ptr<std::byte> block = buffer->storage->mapMemory(bytes, writes);
    std::byte* pointer = block.get() + bytes.begin;
    const Rect rows = Rect::of(bytes);
    const auto work = [buffer, rows, pointer, flags,
                       direct = block == buffer->storage->memory](CommandTransfers& transfers) {
        const bool discards = flags == CL_MAP_WRITE_INVALIDATE_REGION;
        if (direct)
            transfers.lend(*buffer->storage, rows.hull(), discards);
        else if (!discards)
            transfers.read(*buffer->storage, rows, pointer, rows.pitches);
    };
    call.submit(transferCommand(call, CL_COMMAND_MAP_BUFFER, work, HostUse::of(pointer, size, true, block)), blocking);
    buffer->noteMapping({pointer, writes, rows, rows.pitches, block,
                         system::findShared(pointer) ? system::copyOnFork({pointer, size}) : nullptr});
    return pointer;
}

void* mapImage(cl_command_queue queue, cl_mem handle, cl_bool blocking, cl_map_flags flags, const size_t* origin,
               const size_t* region, size_t* rowPitch, size_t* slicePitch, cl_uint count, const cl_event* waitList,
               cl_event* event) {
    const Enqueuing call(queue, count, waitList, event);
    const Ref<Memory> memory(&call.image(handle));
    const Image& image = *memory->image;
    Memory::Mapping mapping{nullptr, checkMap(*memory, flags), rowsOf(*memory, origin, region)};
    require(rowPitch != nullptr && (slicePitch != nullptr || !image.hasSlices()), CL_INVALID_VALUE);
    std::byte* first = memory->hostPointer;
    if (first != nullptr) {
        mapping.pitches = image.hostPitches;
        first += (origin[0] * image.pixelBytes) + (origin[1] * mapping.pitches[0]) + (origin[2] * mapping.pitches[1]);
    } else {
        mapping.pitches = Box{mapping.rows.size}.packed();
        mapping.memory = system::allocateZeros(mapping.rows.bytes());
        first = mapping.memory.get();
    }
    mapping.pointer = first;

    const auto work = [memory, mapping, first, flags](CommandTransfers& transfers) {
        if (flags != CL_MAP_WRITE_INVALIDATE_REGION)
            transfers.read(*memory->storage, mapping.rows, first, mapping.pitches);
    };
    const HostUse use = HostUse::of(first, Box{mapping.rows.size}.reach(mapping.pitches), true, mapping.memory);
    call.submit(transferCommand(call, CL_COMMAND_MAP_IMAGE, work, use), blocking);
    *rowPitch = mapping.pitches[0];
    if (slicePitch != nullptr)
        *slicePitch = image.toldSlicePitch(mapping.pitches);
    memory->noteMapping(std::move(mapping));
    return first;
}

void unmap(cl_command_queue queue, cl_mem handle, void* pointer, cl_uint count, const cl_event* waitList,
           cl_event* event) {
    const Enqueuing call(queue, count, waitList, event);
    const Ref<Memory> memory(&call.memory(handle));
    const Memory::Mapping mapping = memory->takeMapping(pointer);
    const auto work = [memory, mapping](CommandTransfers& transfers) {
        if (mapping.writes)
            transfers.write(*memory->storage, mapping.rows, static_cast<const std::byte*>(mapping.pointer),
                            mapping.pitches);
    };
    // An unmap counts as writing, so that it waits for commands that still read the mapped bytes.
    const HostUse use = HostUse::of(pointer, Box{mapping.rows.size}.reach(mapping.pitches), true, mapping.memory);
    call.submit(transferCommand(call, CL_COMMAND_UNMAP_MEM_OBJECT, work, use));
}

} // namespace

void addMapCommands(cl_icd_dispatch& table) {
    table.clEnqueueMapBuffer = entry<mapBuffer>;
    table.clEnqueueMapImage = entry<mapImage>;
    table.clEnqueueUnmapMemObject = entry<unmap>;
}

} // namespace jcl::icd
