#pragma once

#include <jcl/icd/Device.h>

#include <functional>
#include <mutex>

namespace jcl::icd {

/// An OpenCL context, with any devices of the grid. All contexts share one engine.
class Context : public Object<Context, _cl_context, CL_INVALID_CONTEXT> {
public:
    using Listener = void(CL_CALLBACK*)(const char*, const void*, std::size_t, void*);

    /// The devices must be open. `given` is the list of properties, as the application gave it.
    Context(Devices members, std::string given, Listener listener, void* userData)
        : devices(std::move(members)), properties(std::move(given)), _listener(listener), _userData(userData) {}
    ~Context();

    /// Whether `device` is one of the context's devices, or a sub-device of one.
    [[nodiscard]] bool covers(const Device& device) const;
    /// Whether `test(const Device&)` holds for any of its devices.
    template <class Test> [[nodiscard]] bool any(Test test) const {
        return std::ranges::any_of(devices, [&](const Ref<Device>& device) { return test(*device); });
    }
    [[nodiscard]] bool hasImages() const;

    /// Tells the application's listener, or else standard error, why a command failed. A repeated cause is skipped.
    void report(const std::string& cause);
    void whenDestroyed(std::function<void()> callback);

    const Devices devices;
    const std::string properties;

private:
    const Listener _listener;
    void* const _userData;
    std::mutex _mutex;
    std::string _lastCause;
    std::vector<std::function<void()>> _destructorCallbacks;
};

} // namespace jcl::icd
