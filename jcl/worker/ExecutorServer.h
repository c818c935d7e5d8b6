#pragma once

#include <jcl/worker/WorkerSettings.h>

namespace jcl::worker {

/// The main function of an executor: opens the device, warms up, serves one client, and exits when the client has gone.
///
/// The process writes one line to the daemon: its `Ticket` or a `Refusal`, encoded and in hexadecimal. The daemon
/// closes the process's input once the ticket has been handed to a client.
[[noreturn]] void serveOneClient(const WorkerSettings& settings, std::size_t device, std::uint64_t computeUnits,
                                 int loadTable);

} // namespace jcl::worker
