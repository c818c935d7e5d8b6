// Buffers, whose contents cross to Python as flat arrays of bytes.

#include <jcl/python/core/Handles.h>

#include <nanobind/ndarray.h>

namespace jcl::python {
namespace {

using Writable = nb::ndarray<std::uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Readable = nb::ndarray<const std::uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

BufferHandle handleOf(AnyBuffer buffer) {
    return {closedInBackground(std::move(buffer))};
}

std::span<std::byte> spanOf(const Writable& bytes) {
    return std::as_writable_bytes(std::span(bytes.data(), bytes.size()));
}

std::span<const std::byte> spanOf(const Readable& bytes) {
    return std::as_bytes(std::span(bytes.data(), bytes.size()));
}

Pending fetch(const BufferHandle& handle, std::size_t offset, std::size_t size) {
    const Unlocked unlocked;
    return {handle.buffer->fetchBytes(offset, size), handle.buffer};
}

void readInto(const BufferHandle& handle, const Writable& destination, std::size_t offset) {
    if (anyUnfinished()) {
        const Pending pending = fetch(handle, offset, destination.size());
        waitInterruptibly([&](Seconds limit) { return pending.future.wait(limit); });
    }
    const Unlocked unlocked;
    handle.buffer->readBytes(spanOf(destination), offset);
}

void writeFrom(const BufferHandle& handle, const Readable& source, std::size_t offset) {
    const auto write = [buffer = handle.buffer, bytes = spanOf(source), offset] { buffer->writeBytes(bytes, offset); };
    if (!anyUnfinished()) {
        const Unlocked unlocked;
        return write();
    }
    try {
        interruptibly(write);
    } catch (const nb::python_error&) {
        nb::cast(source).inc_ref(); // the write goes on
        throw;
    }
}

} // namespace

void bindBuffers(nb::module_& module) {
    nb::enum_<Scalar>(module, "Scalar")
        .value("opaque", Scalar::Opaque)
        .value("int8", Scalar::Int8)
        .value("uint8", Scalar::UInt8)
        .value("int16", Scalar::Int16)
        .value("uint16", Scalar::UInt16)
        .value("int32", Scalar::Int32)
        .value("uint32", Scalar::UInt32)
        .value("int64", Scalar::Int64)
        .value("uint64", Scalar::UInt64)
        .value("float16", Scalar::Half)
        .value("float32", Scalar::Float)
        .value("float64", Scalar::Double);
    nb::class_<ElementType>(module, "ElementType").def(nb::init<Scalar, std::size_t>());

    nb::class_<BufferHandle>(module, "Buffer")
        .def_static("zeros", [](ElementType type, std::size_t count) { return handleOf({type, count}); })
        .def_static("borrow",
                    [](ElementType type, const Readable& memory, bool writable) {
                        const auto bytes = spanOf(memory);
                        return handleOf(writable
                                            ? AnyBuffer::borrowBytes(
                                                  type, std::span(const_cast<std::byte*>(bytes.data()), bytes.size()))
                                            : AnyBuffer::borrowBytes(type, bytes));
                    })
        .def_static("map",
                    [](ElementType type, const std::string& path, std::optional<std::size_t> count) {
                        return handleOf(count ? AnyBuffer::mapFile(type, path, *count)
                                              : AnyBuffer::mapFile(type, path));
                    })
        .def_static("from_archive", [](const nb::bytes& bytes) { return handleOf(fromArchive<AnyBuffer>(bytes)); })
        .def("archive", [](const BufferHandle& handle) { return archiveOf(*handle.buffer); })
        .def("describe",
             [](const BufferHandle& handle) {
                 const ElementType type = handle.buffer->elementType();
                 return std::tuple(type.scalar, type.size, handle.buffer->size());
             })
        .def("fetch",
             [](const BufferHandle& handle) {
                 return fetch(handle, 0, handle.buffer->size() * handle.buffer->elementType().size);
             })
        .def("read", readInto, nb::arg("destination").noconvert(), nb::arg("offset"))
        .def("write", writeFrom)
        .def("fill", [](const BufferHandle& handle, const Readable& element, std::size_t offset, std::size_t count) {
            const Unlocked unlocked;
            handle.buffer->fillBytes(spanOf(element), offset, count);
        });
    module.def("copy", [](const RegionTuple& from, const RegionTuple& to) {
        const Unlocked unlocked;
        copy(regionOf(from), regionOf(to));
    });
}

} // namespace jcl::python
