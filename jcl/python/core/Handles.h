#pragma once

// The library's handles as Python holds them. Only a `closedInBackground` handle may be the last of a buffer or a grid,
// so each other one comes with such a handle, which is declared first and so outlives it.

#include <jcl/jcl.h>
#include <jcl/python/core/Waiting.h>

#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <boost/archive/binary_iarchive.hpp>
#include <boost/archive/binary_oarchive.hpp>

#include <sstream>

namespace jcl::python {

struct BufferHandle {
    std::shared_ptr<AnyBuffer> buffer;
};

struct GridHandle {
    std::shared_ptr<Grid> grid;
};

struct ArgumentHandle {
    std::shared_ptr<const void> owner;
    Argument argument;
};

struct JobHandle {
    std::vector<std::shared_ptr<const void>> owners;
    Job job;
};

/// A buffer, the index of an element, and a count.
using RegionTuple = std::tuple<BufferHandle, std::size_t, std::size_t>;

inline Region regionOf(const RegionTuple& region) {
    return {*std::get<0>(region).buffer, std::get<1>(region), std::get<2>(region)};
}

/// Drivers' names and logs need not be UTF-8.
inline nb::str textOf(std::string_view text) {
    return nb::steal<nb::str>(PyUnicode_DecodeUTF8(std::to_address(text.begin()), std::ssize(text), "replace"));
}

template <class Object> nb::bytes archiveOf(const Object& object) {
    const std::string bytes = interruptibly([object] {
        std::ostringstream out;
        boost::archive::binary_oarchive(out, boost::archive::no_header) << object;
        return std::move(out).str();
    });
    return nb::bytes(bytes.data(), bytes.size());
}

template <class Object> Object fromArchive(const nb::bytes& bytes) {
    std::istringstream in(std::string(bytes.c_str(), bytes.size()));
    Object object;
    boost::archive::binary_iarchive(in, boost::archive::no_header) >> object;
    return object;
}

void bindBuffers(nb::module_& module);
void bindJobs(nb::module_& module);
void bindGrids(nb::module_& module);

} // namespace jcl::python
