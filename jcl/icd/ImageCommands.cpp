// The commands on images, apart from maps. They treat an image as rows of bytes.

#include <jcl/icd/Pixels.h>
#include <jcl/icd/RectCommands.h>

namespace jcl::icd {
namespace {

using std::size_t;

template <cl_command_type type, class Pointer>
void transferImage(cl_command_queue queue, cl_mem handle, cl_bool blocking, const size_t* origin, const size_t* region,
                   size_t rowPitch, size_t slicePitch, Pointer* pointer, cl_uint count, const cl_event* waitList,
                   cl_event* event) {
    const Enqueuing call(queue, count, waitList, event);
    Memory& memory = call.image(handle);
    const Rect rows = rowsOf(memory, origin, region);
    enqueueHostCopy(call, type, blocking, memory, rows, pointer,
                    {rows.size, 0, memory.image->pitchesFor(rows.size, rowPitch, slicePitch, CL_INVALID_VALUE)});
}

void copyImage(cl_command_queue queue, cl_mem source, cl_mem target, const size_t* sourceOrigin,
               const size_t* targetOrigin, const size_t* region, cl_uint count, const cl_event* waitList,
               cl_event* event) {
    const Enqueuing call(queue, count, waitList, event);
    Memory& from = call.image(source);
    Memory& to = call.image(target);
    require(from.image->shape.channelOrder == to.image->shape.channelOrder &&
                from.image->shape.channelType == to.image->shape.channelType,
            CL_IMAGE_FORMAT_MISMATCH);
    enqueueCopy(call, CL_COMMAND_COPY_IMAGE, from, rowsOf(from, sourceOrigin, region), to,
                rowsOf(to, targetOrigin, region));
}

void copyImageToBuffer(cl_command_queue queue, cl_mem source, cl_mem target, const size_t* origin, const size_t* region,
                       size_t offset, cl_uint count, const cl_event* waitList, cl_event* event) {
    const Enqueuing call(queue, count, waitList, event);
    Memory& image = call.image(source);
    Memory& buffer = call.buffer(target);
    require(image.parent != &buffer, CL_INVALID_MEM_OBJECT);
    const Rect rows = rowsOf(image, origin, region);
    enqueueCopy(call, CL_COMMAND_COPY_IMAGE_TO_BUFFER, image, rows, buffer,
                rows.packedAt(buffer.part(offset, rows.bytes()).begin));
}

void copyBufferToImage(cl_command_queue queue, cl_mem source, cl_mem target, size_t offset, const size_t* origin,
                       const size_t* region, cl_uint count, const cl_event* waitList, cl_event* event) {
    const Enqueuing call(queue, count, waitList, event);
    Memory& buffer = call.buffer(source);
    Memory& image = call.image(target);
    require(image.parent != &buffer, CL_INVALID_MEM_OBJECT);
    const Rect rows = rowsOf(image, origin, region);
    enqueueCopy(call, CL_COMMAND_COPY_BUFFER_TO_IMAGE, buffer, rows.packedAt(buffer.part(offset, rows.bytes()).begin),
                image, rows);
}

void fillImage(cl_command_queue queue, cl_mem handle, const void* colour, const size_t* origin, const size_t* region,
               cl_uint count, const cl_event* waitList, cl_event* event) {
    const Enqueuing call(queue, count, waitList, event);
    Memory& memory = call.image(handle);
    require(colour != nullptr, CL_INVALID_VALUE);
    enqueueFill(call, CL_COMMAND_FILL_IMAGE, memory, rowsOf(memory, origin, region),
                pixelOf(memory.image->format(), colour));
}

} // namespace

void addImageCommands(cl_icd_dispatch& table) {
    table.clEnqueueReadImage = entry<transferImage<CL_COMMAND_READ_IMAGE, void>>;
    table.clEnqueueWriteImage = entry<transferImage<CL_COMMAND_WRITE_IMAGE, const void>>;
    table.clEnqueueCopyImage = entry<copyImage>;
    table.clEnqueueCopyImageToBuffer = entry<copyImageToBuffer>;
    table.clEnqueueCopyBufferToImage = entry<copyBufferToImage>;
    table.clEnqueueFillImage = entry<fillImage>;
}

} // namespace jcl::icd
