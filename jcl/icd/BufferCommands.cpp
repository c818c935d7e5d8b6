// The commands on buffers, apart from maps.

#include <jcl/icd/Platform.h>
#include <jcl/icd/RectCommands.h>
#include <jcl/icd/Session.h>

#include <bit>

namespace jcl::icd {
namespace {

using std::size_t;

/// The rectangle at one end of a rectangular command, counted from the start of its memory object.
Rect rectangleOf(const size_t* origin, const size_t* region, size_t rowPitch, size_t slicePitch) {
    constexpr __uint128_t most = __uint128_t{1} << 62;
    require(origin != nullptr && region != nullptr && std::count(region, region + 3, 0) == 0, CL_INVALID_VALUE);
    const __uint128_t row = rowPitch != 0 ? rowPitch : region[0];
    const __uint128_t slice = slicePitch != 0 ? slicePitch : row * region[1];
    require(row >= region[0] && slice >= row * region[1] && slice < most && slice % row == 0, CL_INVALID_VALUE);
    const __uint128_t first = origin[0] + (origin[1] * row) + (origin[2] * slice);
    require(first < most && slice * region[2] < most, CL_INVALID_VALUE);
    return {{region[0], region[1], region[2]},
            static_cast<std::uint64_t>(first),
            {static_cast<std::uint64_t>(row), static_cast<std::uint64_t>(slice)}};
}

/// The same rectangle, counted from the start of the storage. Fails if it reaches outside the buffer.
Rect within(const Memory& buffer, Rect rows) {
    rows.first = buffer.part(rows.first, rows.hull().size()).begin;
    return rows;
}

template <cl_command_type type, class Pointer>
void transferBuffer(cl_command_queue queue, cl_mem handle, cl_bool blocking, size_t offset, size_t size,
                    Pointer* pointer, cl_uint count, const cl_event* waitList, cl_event* event) {
    const Enqueuing call(queue, count, waitList, event);
    Memory& buffer = call.buffer(handle);
    if (size == 0 && offset <= buffer.bytes.size()) // which OpenCL 2.1 began to allow
        call.submit({type}, blocking);
    else
        enqueueHostCopy(call, type, blocking, buffer, Rect::of(buffer.part(offset, size)), pointer,
                        Rect::of({0, size}));
}

template <cl_command_type type, class Pointer>
void transferRectangle(cl_command_queue queue, cl_mem handle, cl_bool blocking, const size_t* origin,
                       const size_t* hostOrigin, const size_t* region, size_t rowPitch, size_t slicePitch,
                       size_t hostRowPitch, size_t hostSlicePitch, Pointer* pointer, cl_uint count,
                       const cl_event* waitList, cl_event* event) {
    const Enqueuing call(queue, count, waitList, event);
    Memory& buffer = call.buffer(handle);
    enqueueHostCopy(call, type, blocking, buffer, within(buffer, rectangleOf(origin, region, rowPitch, slicePitch)),
                    pointer, rectangleOf(hostOrigin, region, hostRowPitch, hostSlicePitch));
}

void copyBuffer(cl_command_queue queue, cl_mem source, cl_mem target, size_t sourceOffset, size_t targetOffset,
                size_t size, cl_uint count, const cl_event* waitList, cl_event* event) {
    const Enqueuing call(queue, count, waitList, event);
    Memory& from = call.buffer(source);
    Memory& to = call.buffer(target);
    const protocol::Interval read = from.part(sourceOffset, size);
    const protocol::Interval written = to.part(targetOffset, size);
    if (!call.mayRepeat() ||
        !theRounds()->repeat(protocol::CopyBuffers{{}, {{from.storage->id(), read, to.storage->id(), written.begin}}}))
        enqueueCopy(call, CL_COMMAND_COPY_BUFFER, from, Rect::of(read), to, Rect::of(written));
}

void copyRectangle(cl_command_queue queue, cl_mem source, cl_mem target, const size_t* sourceOrigin,
                   const size_t* targetOrigin, const size_t* region, size_t sourceRowPitch, size_t sourceSlicePitch,
                   size_t targetRowPitch, size_t targetSlicePitch, cl_uint count, const cl_event* waitList,
                   cl_event* event) {
    const Enqueuing call(queue, count, waitList, event);
    Memory& from = call.buffer(source);
    Memory& to = call.buffer(target);
    const Rect read = within(from, rectangleOf(sourceOrigin, region, sourceRowPitch, sourceSlicePitch));
    const Rect written = within(to, rectangleOf(targetOrigin, region, targetRowPitch, targetSlicePitch));
    require(&from != &to || read.pitches[0] == written.pitches[0] || read.pitches[1] == written.pitches[1],
            CL_INVALID_VALUE);
    enqueueCopy(call, CL_COMMAND_COPY_BUFFER_RECT, from, read, to, written);
}

void fillBuffer(cl_command_queue queue, cl_mem handle, const void* pattern, size_t patternSize, size_t offset,
                size_t size, cl_uint count, const cl_event* waitList, cl_event* event) {
    const Enqueuing call(queue, count, waitList, event);
    Memory& buffer = call.buffer(handle);
    require(pattern != nullptr && std::has_single_bit(patternSize) && patternSize <= sizeof(cl_long16) &&
                (offset | size) % patternSize == 0,
            CL_INVALID_VALUE);
    const std::string bytes(static_cast<const char*>(pattern), patternSize);
    if (size == 0 && offset <= buffer.bytes.size())
        call.submit({CL_COMMAND_FILL_BUFFER});
    else if (!call.mayRepeat() ||
             !theRounds()->repeat(protocol::FillBuffer{{}, buffer.storage->id(), buffer.part(offset, size), bytes}))
        enqueueFill(call, CL_COMMAND_FILL_BUFFER, buffer, Rect::of(buffer.part(offset, size)), bytes);
}

void attach(cl_mem handle, cl_device_id deviceHandle) {
    const Memory& buffer = Memory::from(handle);
    Device& device = Device::from(deviceHandle);
    require(!buffer.image && !buffer.parent, CL_INVALID_MEM_OBJECT);
    require(buffer.context->covers(device), CL_INVALID_DEVICE);
    Storage& storage = *buffer.storage;
    require(storage.size <= device.info().maxAllocationBytes, CL_MEM_OBJECT_ALLOCATION_FAILURE);
    if (device.isVirtual()) // the virtual device always has the latest copy
        return;
    if (!device.isOpen())
        Session::get().open({&device});
    storage.lastUser = device.location();
    storage.attachedTo = &device;
    const auto taskHandle =
        theEngine().run(protocol::CopyBuffers{{}, {{storage.id(), buffer.bytes, storage.id(), 0, device.id(), true}}});
    theEngine().await(*taskHandle);
    if (const protocol::FailurePointer failure = taskHandle->outcome.failure) {
        buffer.context->report(failure->message);
        throw StatusError{CL_MEM_OBJECT_ALLOCATION_FAILURE};
    }
}

void migrate(cl_command_queue queue, cl_uint number, const cl_mem* handles, cl_mem_migration_flags flags, cl_uint count,
             const cl_event* waitList, cl_event* event) {
    const Enqueuing call(queue, count, waitList, event);
    require(number > 0 &&
                (flags & ~cl_bitfield{CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED}) == 0,
            CL_INVALID_VALUE);
    std::vector<Ref<Memory>> objects;
    for (cl_mem handle : listOf(handles, number, CL_INVALID_VALUE))
        objects.emplace_back(&call.memory(handle));
    call.submit(transferCommand(call, CL_COMMAND_MIGRATE_MEM_OBJECTS, [objects, flags](CommandTransfers& transfers) {
        for (const Ref<Memory>& object : objects) {
            if ((flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) != 0) // then nothing has to travel, now or later
                transfers.fill(*object->storage, Rect::of(object->bytes), {'\0'});
            else if ((flags & CL_MIGRATE_MEM_OBJECT_HOST) != 0)
                transfers.moveToClient(*object->storage, object->bytes);
            else
                transfers.moveToDevice(*object->storage, object->bytes);
        }
    }));
}

} // namespace

void* attachFunction() {
    return reinterpret_cast<void*>(entry<attach>);
}

void addBufferCommands(cl_icd_dispatch& table) {
    table.clEnqueueReadBuffer = entry<transferBuffer<CL_COMMAND_READ_BUFFER, void>>;
    table.clEnqueueWriteBuffer = entry<transferBuffer<CL_COMMAND_WRITE_BUFFER, const void>>;
    table.clEnqueueReadBufferRect = entry<transferRectangle<CL_COMMAND_READ_BUFFER_RECT, void>>;
    table.clEnqueueWriteBufferRect = entry<transferRectangle<CL_COMMAND_WRITE_BUFFER_RECT, const void>>;
    table.clEnqueueCopyBuffer = entry<copyBuffer>;
    table.clEnqueueCopyBufferRect = entry<copyRectangle>;
    table.clEnqueueFillBuffer = entry<fillBuffer>;
    table.clEnqueueMigrateMemObjects = entry<migrate>;
}

} // namespace jcl::icd
