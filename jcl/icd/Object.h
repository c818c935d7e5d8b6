#pragma once

#include <jcl/icd/Entry.h>

#include <CL/cl_icd.h>
#include <boost/smart_ptr/intrusive_ptr.hpp>

#include <atomic>

namespace jcl::icd {

const cl_icd_dispatch& dispatchTable();

/// What a handle points to. The ICD loader reads its first word.
struct Handle {
    const cl_icd_dispatch* dispatch = &dispatchTable();
    std::atomic<cl_int> tag = 0; ///< The error code for a bad handle of its type, as a type tag; 0 once destroyed.
};

} // namespace jcl::icd

// NOLINTBEGIN(readability-identifier-naming): OpenCL's names
struct _cl_platform_id : jcl::icd::Handle {};
struct _cl_device_id : jcl::icd::Handle {};
struct _cl_context : jcl::icd::Handle {};
struct _cl_command_queue : jcl::icd::Handle {};
struct _cl_mem : jcl::icd::Handle {};
struct _cl_sampler : jcl::icd::Handle {};
struct _cl_program : jcl::icd::Handle {};
struct _cl_kernel : jcl::icd::Handle {};
struct _cl_event : jcl::icd::Handle {};
// NOLINTEND(readability-identifier-naming)

namespace jcl::icd {

/// The driver's own reference to an object. It is not part of the reference count that the application sees.
template <class T> using Ref = boost::intrusive_ptr<T>;

/// The base of an OpenCL object, which lives while the application or a `Ref` holds it.
template <class Derived, class Base, cl_int invalid> class Object : public Base {
public:
    Object(const Object&) = delete; // NOLINT(bugprone-crtp-constructor-accessibility): it is deleted
    Object& operator=(const Object&) = delete;

    /// The object behind the handle. Fails with `code` if the handle is not an object of this type.
    static Derived& from(Base* handle, cl_int code = invalid) {
        require(handle != nullptr && handle->dispatch == &dispatchTable() && handle->tag == invalid, code);
        return *static_cast<Derived*>(handle);
    }

    /// Gives the application one more reference.
    Base* handOut() {
        ++_references;
        ++_handedOut;
        return this;
    }
    static void retain(Base* handle) { from(handle).handOut(); }
    static void release(Base* handle) {
        Object& object = from(handle);
        for (cl_uint count = object._handedOut;
             count == 0 || !object._handedOut.compare_exchange_weak(count, count - 1);)
            require(count > 0, invalid);
        intrusive_ptr_release(&object);
    }

    [[nodiscard]] std::string packedCount() const { return packed(_handedOut.load()); }
    [[nodiscard]] std::string packedHandle() const { return packed<const Base*>(this); }

    // NOLINTBEGIN(readability-identifier-naming): Boost's names
    friend void intrusive_ptr_add_ref(Object* object) { ++object->_references; }
    friend void intrusive_ptr_release(Object* object) {
        if (--object->_references == 0)
            delete static_cast<Derived*>(object);
    }
    // NOLINTEND(readability-identifier-naming)

private:
    friend Derived;
    Object() { this->tag = invalid; }
    ~Object() { this->tag = 0; }

    std::atomic<cl_uint> _references = 0;
    std::atomic<cl_uint> _handedOut = 0;
};

// Each adds the entry points of one kind of object to the table.
void addPlatformCalls(cl_icd_dispatch& table);
void addDeviceCalls(cl_icd_dispatch& table);
void addContextCalls(cl_icd_dispatch& table);
void addQueueCalls(cl_icd_dispatch& table);
void addEventCalls(cl_icd_dispatch& table);
void addMemoryCalls(cl_icd_dispatch& table);
void addImageCalls(cl_icd_dispatch& table);
void addSamplerCalls(cl_icd_dispatch& table);
void addProgramCalls(cl_icd_dispatch& table);
void addBuildCalls(cl_icd_dispatch& table);
void addKernelCalls(cl_icd_dispatch& table);
void addLaunchCalls(cl_icd_dispatch& table);
void addBufferCommands(cl_icd_dispatch& table);
void addImageCommands(cl_icd_dispatch& table);
void addMapCommands(cl_icd_dispatch& table);

} // namespace jcl::icd
