#pragma once

#include <jcl/Error.h>
#include <jcl/api/States.h>

namespace jcl::detail {

/// Gives the library access to the private state of the public handles.
struct Internals {
    /// Null for an empty handle.
    template <class Handle> static const auto& pointer(const Handle& handle) { return handle._state; }

    /// Throws for an empty handle.
    template <class Handle> static auto& state(const Handle& handle) {
        if (!handle._state)
            throw ArgumentError("a handle is empty: it was made with no arguments, or has been moved from");
        return *handle._state;
    }

    template <class Handle> static Handle wrap(std::shared_ptr<typename Handle::State> state) {
        Handle handle;
        handle._state = std::move(state);
        return handle;
    }

    template <class Handle> static Handle make(typename Handle::State state) {
        return wrap<Handle>(std::make_shared<typename Handle::State>(std::move(state)));
    }

    template <class Handle> static void transfer(Handle& handle, Archive& archive) { handle.transfer(archive); }

    using ArgumentState = Argument::State;
    using BufferState = AnyBuffer::State;
    using PatternState = Pattern::State;
    using GridState = Grid::State;
    using JobState = Job::State;
};

} // namespace jcl::detail
