#pragma once

#include <jcl/system/ChildProcess.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace jcl::launch {

/// How to start one jcl-worker on this machine.
struct WorkerSetup {
    std::vector<std::string> arguments = {};             ///< Besides --listen.
    std::map<std::string, std::string> environment = {}; ///< Added to this process's.
    std::vector<int> cores = {};                         ///< The cores to pin it and its executors to, if any.
    std::string host = "127.0.0.1";                      ///< The address that it listens on.
    std::uint16_t port = 0;                              ///< 0 is any free one.
    bool ownSession = false;                             ///< The terminal's signals do not reach it.
};

/// A jcl-worker that lives as long as this object, and never longer than the thread that started it.
/// It runs in that thread's network namespace.
class WorkerProcess {
public:
    /// Starts this installation's jcl-worker. Returns once it serves; throws jcl::Error if it does not.
    explicit WorkerProcess(const WorkerSetup& setup);
    WorkerProcess(const WorkerProcess&) = delete;
    WorkerProcess& operator=(const WorkerProcess&) = delete;
    ~WorkerProcess();

    /// As "host:port".
    [[nodiscard]] const std::string& address() const { return _address; }

    [[nodiscard]] int pid() const { return _process.pid(); }

private:
    system::ChildProcess _process;
    std::string _address;
};

} // namespace jcl::launch
