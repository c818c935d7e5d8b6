#include <jcl/executor/Images.h>

#include <jcl/executor/Quirks.h>
#include <jcl/protocol/Bytes.h>

namespace jcl::executor {
namespace {

using protocol::ImageShape;

/// `buffer` is null unless the image lies right in it. Some formats can only be read, or only be written; it then gets
/// what `written` needs.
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
    cl_int status = CL_SUCCESS; // the bindings have a class for each type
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

/// Has `copy(queue, waitList, event)` enqueue a copy that takes its turn in `queue`.
template <class Copy>
void copyInTurn(const Driver& driver, const cl::CommandQueue& queue, cl::Event* event, Copy copy) {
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
    std::optional<Window::DriverImage>& picture = window.picture;
    if (!picture || picture->shape != shape || !allows(picture->image, argument.written))
        picture = {shape, makeImage(driver, shape, nullptr, argument.written), {}};
    if (picture->version != argument.version && goesThroughHost(driver, shape)) {
        std::vector<std::byte> pixels(window.bytes.size());
        queue.enqueueReadBuffer(window.buffer, CL_TRUE, 0, pixels.size(), pixels.data());
        queue.enqueueWriteImage(anyImage(picture->image), CL_TRUE, {}, shape.size, 0, 0, pixels.data());
    } else if (picture->version != argument.version) {
        copyInTurn(driver, queue, nullptr, [&](const cl::CommandQueue& copier, const Events* after, cl::Event* event) {
            copier.enqueueCopyBufferToImage(window.buffer, anyImage(picture->image), 0, {}, shape.size, after, event);
        });
    }
    picture->version = argument.version;
    return picture->image;
}

void keepImage(const Driver& driver, const cl::CommandQueue& queue, const Window& window,
               const protocol::LaunchArgument& argument, protocol::InstructionId launch, Events* events) {
    const auto shape = protocol::unpacked<ImageShape>(argument.value);
    if (shape.type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
        return;
    window.picture->version = launch;
    if (goesThroughHost(driver, shape)) {
        std::vector<std::byte> pixels(window.bytes.size());
        queue.enqueueReadImage(anyImage(window.picture->image), CL_TRUE, {}, shape.size, 0, 0, pixels.data());
        queue.enqueueWriteBuffer(window.buffer, CL_TRUE, 0, pixels.size(), pixels.data(), nullptr, added(events));
        return;
    }
    copyInTurn(driver, queue, added(events),
               [&](const cl::CommandQueue& copier, const Events* after, cl::Event* event) {
                   copier.enqueueCopyImageToBuffer(anyImage(window.picture->image), window.buffer, {}, shape.size, 0,
                                                   after, event);
               });
}

} // namespace jcl::executor
