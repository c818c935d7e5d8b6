#include <jcl/executor/Images.h>

#include <jcl/executor/Quirks.h>
#include <jcl/protocol/Bytes.h>

namespace jcl::executor {
namespace {

using protocol::ImageShape;

/// `buffer` is null unless it is the image's storage. If the format does not allow both reading and writing, the image
/// is write-only if `written`, and otherwise read-only.
cl::Memory makeImage(const Driver& driver, const ImageShape& shape, cl_mem buffer, bool written) {
    const cl_image_format format{static_cast<cl_uint>(shape.channelOrder), static_cast<cl_uint>(shape.channelType)};
    cl_image_desc description{};
    description.image_type = shape.type;
    description.image_width = shape.size[0];
    description.buffer = buffer;
    if (shape.type == CL_MEM_OBJECT_IMAGE1D_ARRAY) {
        description.image_array_size = shape.size[1];
    } else if (shape.type != CL_MEM_OBJECT_IMAGE1D && buffer == nullptr) {
        description.image_height = shape.size[1];
        description.image_depth = shape.type == CL_MEM_OBJECT_IMAGE3D ? shape.size[2] : 0;
        description.image_array_size = shape.type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? shape.size[2] : 0;
    }
    cl_int status = CL_SUCCESS; // the C API, since the C++ bindings have a class for each image type
    for (const cl_mem_flags flags : {CL_MEM_READ_WRITE, written ? CL_MEM_WRITE_ONLY : CL_MEM_READ_ONLY}) {
        if (cl_mem image = clCreateImage(driver.context(), flags, &format, &description, nullptr, &status))
            return cl::Memory(image, false);
    }
    throw cl::Error(status, "clCreateImage");
}

bool allows(const cl::Memory& image, bool written) {
    return (image.getInfo<CL_MEM_FLAGS>() & (written ? CL_MEM_READ_ONLY : CL_MEM_WRITE_ONLY)) == 0;
}

cl::Image2D anyImage(const cl::Memory& image) {
    return cl::Image2D(image(), true); // copies take any type
}

bool goesThroughHost(const Driver& driver, const ImageShape& shape) {
    return shape.type == CL_MEM_OBJECT_IMAGE1D_ARRAY && quirks::cannotCopyRowArrays(driver.info);
}

/// Calls `copy(queue, waitList, event)` so that the copy keeps its order in `queue`, even if it runs on `imageQueue`.
template <class Copy>
void copyInOrder(const Driver& driver, const cl::CommandQueue& queue, cl::Event* event, Copy copy) {
    if (driver.imageQueue() == nullptr)
        return copy(queue, nullptr, event);
    Events before(1);
    Events copied(1);
    queue.enqueueMarkerWithWaitList(nullptr, before.data());
    copy(driver.imageQueue, &before, copied.data());
    driver.imageQueue.flush();
    queue.enqueueBarrierWithWaitList(&copied, event);
}

} // namespace

cl::Memory imageFor(const Driver& driver, const cl::CommandQueue& queue, const Window& window,
                    const protocol::LaunchArgument& argument) {
    const auto shape = protocol::unpacked<ImageShape>(argument.value);
    if (shape.type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
        return makeImage(driver, shape, window.viewOf(argument.bytes)(), argument.written);
    std::optional<Window::DriverImage>& cached = window.cached;
    if (!cached || cached->shape != shape || !allows(cached->image, argument.written))
        cached = {shape, makeImage(driver, shape, nullptr, argument.written), {}};
    if (cached->version != argument.version && goesThroughHost(driver, shape)) {
        std::vector<std::byte> pixels(window.bytes.size());
        queue.enqueueReadBuffer(window.buffer, CL_TRUE, 0, pixels.size(), pixels.data());
        queue.enqueueWriteImage(anyImage(cached->image), CL_TRUE, {}, shape.size, 0, 0, pixels.data());
    } else if (cached->version != argument.version) {
        copyInOrder(driver, queue, nullptr, [&](const cl::CommandQueue& copier, const Events* after, cl::Event* event) {
            copier.enqueueCopyBufferToImage(window.buffer, anyImage(cached->image), 0, {}, shape.size, after, event);
        });
    }
    cached->version = argument.version;
    return cached->image;
}

void copyImageBack(const Driver& driver, const cl::CommandQueue& queue, const Window& window,
                   const protocol::LaunchArgument& argument, protocol::InstructionId launch, Events* events) {
    const auto shape = protocol::unpacked<ImageShape>(argument.value);
    if (shape.type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
        return;
    window.cached->version = launch;
    if (goesThroughHost(driver, shape)) {
        std::vector<std::byte> pixels(window.bytes.size());
        queue.enqueueReadImage(anyImage(window.cached->image), CL_TRUE, {}, shape.size, 0, 0, pixels.data());
        queue.enqueueWriteBuffer(window.buffer, CL_TRUE, 0, pixels.size(), pixels.data(), nullptr, added(events));
        return;
    }
    copyInOrder(driver, queue, added(events),
                [&](const cl::CommandQueue& copier, const Events* after, cl::Event* event) {
                    copier.enqueueCopyImageToBuffer(anyImage(window.cached->image), window.buffer, {}, shape.size, 0,
                                                    after, event);
                });
}

} // namespace jcl::executor
