#pragma once

#include <transport/Descriptor.h>
#include <transport/Key.h>
#include <transport/Stripe.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

namespace jcl::transport {

class Context;

/// Stripes in shared memory between two processes of one machine and network namespace.
///
/// They meet at an abstract Unix socket, to which anybody may connect. Each end proves that it has the key before any
/// memory changes hands. The memory has no name, so only they can reach it, and it ends with them.
struct LocalConnection {
    /// What the connecting end asks for.
    struct Request {
        std::string name; ///< Tells the listener who connects. It must not be used twice with one key.
        bool control = false;
        std::size_t stripes = 1;     ///< For bulk data.
        std::vector<int> files = {}; ///< Descriptors of which the listener gets copies.
    };

    /// Connects to a `LocalListener`. None if that is not in this place, or does not accept within the limit.
    static std::optional<LocalConnection> open(Context& context, const std::string& address, const Key& key,
                                               const Request& request, std::chrono::duration<double> limit);

    std::unique_ptr<Stripe> control; ///< On the control reactor. Null unless it was asked for.
    std::vector<std::unique_ptr<Stripe>> stripes;
    std::vector<Descriptor> files; ///< At the listener's end.
};

/// Accepts `LocalConnection`s, on the control reactor.
class LocalListener {
public:
    /// Returns the key that a request of that name must have.
    using Keys = std::function<Key(const std::string& name)>;
    /// Takes a connection before the other end has it. If it throws transport::Error, the other end gets none.
    using Handler = std::function<void(const std::string& name, LocalConnection connection)>;

    LocalListener(Context& context, Keys keys, Handler handler);
    LocalListener(const LocalListener&) = delete;
    LocalListener& operator=(const LocalListener&) = delete;
    /// No handler runs afterwards.
    ~LocalListener();

    /// Names this machine and network namespace, and the socket. It must reach the other end by a trusted way. Empty if
    /// this process cannot listen.
    [[nodiscard]] const std::string& address() const { return _address; }

private:
    struct State;

    std::string _address;
    std::shared_ptr<State> _state;
};

} // namespace jcl::transport
