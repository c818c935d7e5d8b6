#include <jcl/icd/Image.h>

#include <jcl/icd/Memory.h>
#include <jcl/icd/Pixels.h>

namespace jcl::icd {
namespace {

using std::size_t;

/// The image formats that the device supports and that JCL can lay out.
std::vector<cl_image_format> formatsOn(const Device& device, cl_mem_flags access, cl_mem_object_type type) {
    const std::string* listed = device.imageFormats().find(protocol::Properties::formatQuery(access, type));
    auto formats = protocol::unpackedList<cl_image_format>(listed != nullptr ? *listed : "");
    std::erase_if(formats, [](const cl_image_format& format) { return pixelBytesOf(format) == 0; });
    return formats;
}

bool lists(const std::vector<cl_image_format>& formats, const cl_image_format& format) {
    return std::ranges::any_of(formats, [&](const cl_image_format& other) { return packed(other) == packed(format); });
}

/// The device's largest image of that type, in each dimension.
std::array<std::uint64_t, 3> largestOn(const Device& device, std::uint64_t type) {
    const auto limit = [&](cl_device_info name) { return device.get<size_t>(name); };
    switch (type) {
    case CL_MEM_OBJECT_IMAGE3D:
        return {limit(CL_DEVICE_IMAGE3D_MAX_WIDTH), limit(CL_DEVICE_IMAGE3D_MAX_HEIGHT),
                limit(CL_DEVICE_IMAGE3D_MAX_DEPTH)};
    case CL_MEM_OBJECT_IMAGE1D_BUFFER:
        return {limit(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE), 1, 1};
    default:
        return {
            limit(CL_DEVICE_IMAGE2D_MAX_WIDTH),
            limit(type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? CL_DEVICE_IMAGE_MAX_ARRAY_SIZE : CL_DEVICE_IMAGE2D_MAX_HEIGHT),
            limit(CL_DEVICE_IMAGE_MAX_ARRAY_SIZE)};
    }
}

std::array<std::uint64_t, 3> sizeOf(const cl_image_desc& description) {
    switch (description.image_type) {
    case CL_MEM_OBJECT_IMAGE1D:
    case CL_MEM_OBJECT_IMAGE1D_BUFFER:
        return {description.image_width, 1, 1};
    case CL_MEM_OBJECT_IMAGE1D_ARRAY:
        return {description.image_width, description.image_array_size, 1};
    case CL_MEM_OBJECT_IMAGE2D:
        return {description.image_width, description.image_height, 1};
    case CL_MEM_OBJECT_IMAGE2D_ARRAY:
        return {description.image_width, description.image_height, description.image_array_size};
    case CL_MEM_OBJECT_IMAGE3D:
        return {description.image_width, description.image_height, description.image_depth};
    default:
        throw StatusError{CL_INVALID_IMAGE_DESCRIPTOR};
    }
}

/// Checks the description of an image. Fails unless some device of the context can hold it.
Image imageOf(const Context& context, const cl_image_format* format, const cl_image_desc* description) {
    require(format != nullptr && pixelBytesOf(*format) != 0, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    require(description != nullptr && description->num_mip_levels == 0 && description->num_samples == 0,
            CL_INVALID_IMAGE_DESCRIPTOR);
    const Image image{
        {description->image_type, format->image_channel_order, format->image_channel_data_type, sizeOf(*description)},
        pixelBytesOf(*format)};
    require(std::ranges::count(image.shape.size, 0) == 0, CL_INVALID_IMAGE_SIZE);
    require(context.hasImages(), CL_INVALID_OPERATION);
    cl_int obstacle = CL_SUCCESS;
    for (const Ref<Device>& device : context.devices) {
        const cl_int own = image.obstacleOn(*device);
        if (own == CL_SUCCESS)
            return image;
        obstacle = own != CL_INVALID_OPERATION ? own : obstacle;
    }
    throw StatusError{obstacle};
}

Ref<Memory> imageInBuffer(const Context& context, cl_mem_flags flags, const Image& image, cl_mem handle) {
    Memory& buffer = Memory::from(handle, CL_INVALID_IMAGE_DESCRIPTOR);
    require(!buffer.image && buffer.context == &context && image.rows().bytes() <= buffer.bytes.size(),
            CL_INVALID_IMAGE_DESCRIPTOR);
    return new Memory(buffer, inheritedFlags(flags, buffer), buffer.part(0, image.rows().bytes()));
}

Ref<Memory> imageOfItsOwn(Context& context, cl_mem_flags flags, const Image& image, void* pointer,
                          Box::Pitches pitches) {
    const Rect rows = image.rows();
    std::vector<std::byte> gathered(pointer != nullptr && pitches != rows.pitches ? rows.bytes() : 0);
    if (!gathered.empty())
        Box{rows.size, pitches, rows.pitches}.copy(static_cast<const std::byte*>(pointer), gathered.data());
    return new Memory(context, flags,
                      std::make_shared<Storage>(rows.bytes(), gathered.empty() ? pointer : gathered.data()),
                      (flags & CL_MEM_USE_HOST_PTR) != 0 ? pointer : nullptr);
}

cl_mem createImageWithProperties(cl_context handle, const cl_mem_properties* properties, cl_mem_flags flags,
                                 const cl_image_format* format, const cl_image_desc* description, void* pointer) {
    Context& context = Context::from(handle);
    const PropertyList<cl_mem_properties> list(properties, {}, CL_INVALID_PROPERTY);
    checkFlags(flags, pointer);
    Image image = imageOf(context, format, description);
    const bool inBuffer = image.shape.type == CL_MEM_OBJECT_IMAGE1D_BUFFER;
    require(inBuffer || description->buffer == nullptr,
            image.shape.type == CL_MEM_OBJECT_IMAGE2D ? CL_INVALID_OPERATION : CL_INVALID_IMAGE_DESCRIPTOR);
    require(pointer != nullptr ||
                (description->image_row_pitch == 0 && (description->image_slice_pitch == 0 || !image.hasSlices())),
            CL_INVALID_IMAGE_DESCRIPTOR);
    const Box::Pitches pitches = image.pitchesFor(image.rows().size, description->image_row_pitch,
                                                  description->image_slice_pitch, CL_INVALID_IMAGE_DESCRIPTOR);
    image.hostPitches = (flags & CL_MEM_USE_HOST_PTR) != 0 ? pitches : image.rows().pitches;

    const Ref<Memory> memory = inBuffer ? imageInBuffer(context, flags, image, description->buffer)
                                        : imageOfItsOwn(context, flags, image, pointer, pitches);
    memory->image = image;
    memory->properties = list.bytes();
    return memory->handOut();
}

cl_mem createImage(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                   const cl_image_desc* description, void* pointer) {
    return createImageWithProperties(context, nullptr, flags, format, description, pointer);
}

cl_mem createImage2D(cl_context context, cl_mem_flags flags, const cl_image_format* format, size_t width, size_t height,
                     size_t rowPitch, void* pointer) {
    const cl_image_desc description{CL_MEM_OBJECT_IMAGE2D, width, height, 1, 0, rowPitch, 0, 0, 0, {}};
    return createImage(context, flags, format, &description, pointer);
}

cl_mem createImage3D(cl_context context, cl_mem_flags flags, const cl_image_format* format, size_t width, size_t height,
                     size_t depth, size_t rowPitch, size_t slicePitch, void* pointer) {
    const cl_image_desc description{CL_MEM_OBJECT_IMAGE3D, width, height, depth, 0, rowPitch, slicePitch, 0, 0, {}};
    return createImage(context, flags, format, &description, pointer);
}

void getImageFormats(cl_context handle, cl_mem_flags flags, cl_mem_object_type type, cl_uint room,
                     cl_image_format* formats, cl_uint* count) {
    const Context& context = Context::from(handle);
    require(type >= CL_MEM_OBJECT_IMAGE2D && type <= CL_MEM_OBJECT_IMAGE1D_BUFFER && (formats == nullptr || room > 0),
            CL_INVALID_VALUE);
    cl_mem_flags access = CL_MEM_READ_WRITE;
    for (const cl_mem_flags other : {CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY, CL_MEM_KERNEL_READ_AND_WRITE})
        access = (flags & other) != 0 ? other : access;
    std::vector<cl_image_format> all;
    for (const Ref<Device>& device : context.devices)
        std::ranges::copy_if(formatsOn(*device, access, type), std::back_inserter(all),
                             [&](const cl_image_format& format) { return !lists(all, format); });
    replyList(all, room, formats, count);
}

std::string imageInfo(cl_mem handle, cl_image_info name) {
    const Memory& memory = Memory::from(handle);
    require(memory.image.has_value(), CL_INVALID_MEM_OBJECT);
    const Image& image = *memory.image;
    const auto& [type, order, channelType, size] = image.shape;
    const bool layered = type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
    switch (name) {
    case CL_IMAGE_FORMAT:
        return packed(image.format());
    case CL_IMAGE_ELEMENT_SIZE:
        return packed(image.pixelBytes);
    case CL_IMAGE_ROW_PITCH:
        return packed<size_t>(image.hostPitches[0]);
    case CL_IMAGE_SLICE_PITCH:
        return packed(image.toldSlicePitch(image.hostPitches));
    case CL_IMAGE_WIDTH:
        return packed<size_t>(size[0]);
    case CL_IMAGE_HEIGHT:
        return packed<size_t>(type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE3D || layered ? size[1] : 0);
    case CL_IMAGE_DEPTH:
        return packed<size_t>(type == CL_MEM_OBJECT_IMAGE3D ? size[2] : 0);
    case CL_IMAGE_ARRAY_SIZE:
        return packed<size_t>(layered || type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? size[layered ? 2 : 1] : 0);
    case CL_IMAGE_BUFFER:
        return packed<cl_mem>(memory.parent.get());
    case CL_IMAGE_NUM_MIP_LEVELS:
    case CL_IMAGE_NUM_SAMPLES:
        return packed<cl_uint>(0);
    default:
        throw StatusError{CL_INVALID_VALUE};
    }
}

} // namespace

bool Image::hasSlices() const {
    return shape.type == CL_MEM_OBJECT_IMAGE3D || shape.type == CL_MEM_OBJECT_IMAGE2D_ARRAY ||
           shape.type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
}

Box::Pitches Image::pitchesFor(const std::array<std::uint64_t, 3>& size, size_t row, size_t slice, cl_int code) const {
    if (shape.type == CL_MEM_OBJECT_IMAGE1D_ARRAY && slice != 0)
        row = std::exchange(slice, 0);
    row = row != 0 ? row : size[0];
    slice = slice != 0 && hasSlices() ? slice : row * size[1];
    require(row >= size[0] && slice / size[1] >= row && Box{size}.reach({row, slice}) < INT64_MAX, code);
    return {row, slice};
}

size_t Image::toldSlicePitch(const Box::Pitches& pitches) const {
    return hasSlices() ? pitches[shape.type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? 0 : 1] : 0;
}

cl_int Image::obstacleOn(const Device& device) const {
    if (device.get<cl_bool>(CL_DEVICE_IMAGE_SUPPORT) == CL_FALSE)
        return CL_INVALID_OPERATION;
    if (!std::ranges::equal(shape.size, largestOn(device, shape.type), std::less_equal()))
        return CL_INVALID_IMAGE_SIZE;
    if (rows().bytes() > device.info().maxAllocationBytes)
        return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    const auto has = [&](cl_mem_flags access) { return lists(formatsOn(device, access, shape.type), format()); };
    return has(CL_MEM_READ_ONLY) || has(CL_MEM_WRITE_ONLY) ? CL_SUCCESS : CL_IMAGE_FORMAT_NOT_SUPPORTED;
}

Rect rowsOf(const Memory& image, const size_t* origin, const size_t* region) {
    require(origin != nullptr && region != nullptr, CL_INVALID_VALUE);
    const std::array<std::uint64_t, 3>& size = image.image->shape.size;
    for (size_t d = 0; d < size.size(); ++d)
        require(region[d] > 0 && origin[d] < size[d] && region[d] <= size[d] - origin[d], CL_INVALID_VALUE);
    const size_t pixel = image.image->pixelBytes;
    const Box::Pitches pitches = image.image->rows().pitches;
    return {{region[0] * pixel, region[1], region[2]},
            image.bytes.begin + (origin[0] * pixel) + (origin[1] * pitches[0]) + (origin[2] * pitches[1]),
            pitches};
}

void addImageCalls(cl_icd_dispatch& table) {
    table.clCreateImage = entry<createImage>;
    table.clCreateImageWithProperties = entry<createImageWithProperties>;
    table.clCreateImage2D = entry<createImage2D>;
    table.clCreateImage3D = entry<createImage3D>;
    table.clGetSupportedImageFormats = entry<getImageFormats>;
    table.clGetImageInfo = query<imageInfo>;
}

} // namespace jcl::icd
