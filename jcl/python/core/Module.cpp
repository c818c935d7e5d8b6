// jcl._core, which the package's own classes wrap. _core.pyi lists what it has.

#include <jcl/python/core/Handles.h>

namespace jcl::python {
namespace {

template <class... More> void raise(const char* kind, const std::exception& error, const More&... more) {
    const nb::object type = nb::module_::import_("jcl._errors").attr(kind);
    PyErr_SetObject(type.ptr(), type(textOf(error.what()), more...).ptr());
}

void translate(const std::exception_ptr& thrown, void* /*unused*/) {
    try {
        std::rethrow_exception(thrown);
    } catch (const SettingsError& error) {
        raise("SettingsError", error);
    } catch (const FileError& error) {
        raise("FileError", error);
    } catch (const BuildError& error) {
        raise("BuildError", error);
    } catch (const ArgumentError& error) {
        raise("ArgumentError", error);
    } catch (const ConnectionError& error) {
        raise("ConnectionError", error);
    } catch (const DeviceError& error) {
        raise("DeviceError", error);
    } catch (const CheckError& error) {
        raise("CheckError", error, error.argument(), error.element());
    } catch (const CancelledError& error) {
        raise("CancelledError", error);
    } catch (const SpoiledError& error) {
        raise("SpoiledError", error);
    } catch (const Error& error) {
        raise("Error", error);
    } catch (const boost::archive::archive_exception& error) {
        raise("FileError", error);
    }
}

} // namespace
} // namespace jcl::python

NB_MODULE(_core, module) {        // NOLINT: the macro's own declarations
    using namespace jcl::python;  // NOLINT(google-build-using-namespace)
    nb::set_leak_warnings(false); // unfinished jobs keep their objects at the exit
    nb::register_exception_translator(translate);
    bindWaiting(module);
    bindBuffers(module);
    bindJobs(module);
    bindGrids(module);
}
