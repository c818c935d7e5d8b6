#pragma once

#include <transport/Address.h>
#include <transport/Key.h>

#include <thread>
#include <vector>

namespace jcl::launch {

/// A worker with all of this machine's devices, for this process alone. It ends with this object or with the process,
/// and leaves no file.
class PrivateWorker {
public:
    /// `arguments` are further flags of the worker. Throws jcl::Error if it does not start.
    explicit PrivateWorker(const std::vector<std::string>& arguments);

    [[nodiscard]] const transport::Address& address() const { return _address; }
    [[nodiscard]] const transport::Key& key() const { return _key; }

private:
    const transport::Key _key = transport::Key::generate();
    transport::Address _address;
    std::jthread _parentThread; // a worker dies with the thread that started it
};

} // namespace jcl::launch
