#pragma once

#include <jcl/worker/WorkerSettings.h>

namespace jcl::worker {

/// The life of an executor process: opens the device, warms up, serves one client, and exits when that has gone.
///
/// Its one line of output is its `Ticket` or a `Refusal`, encoded and in hexadecimal. The end of its input says that
/// the ticket has been handed out.
[[noreturn]] void serveOneClient(const WorkerSettings& settings, std::size_t device, std::uint64_t computeUnits,
                                 int loadTable);

} // namespace jcl::worker
