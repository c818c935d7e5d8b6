#pragma once

#include <jcl/protocol/Status.h>

namespace jcl::status {

std::string jsonOf(const protocol::WorkerStatus& status);

/// In Prometheus's text format.
std::string metricsOf(const protocol::WorkerStatus& status);

/// Why the worker cannot take a client. Empty if it can.
std::string problemOf(const protocol::WorkerStatus& status);

/// Replaces each control character, and each byte that is not valid UTF-8, with '?'.
std::string printable(const std::string& text);

} // namespace jcl::status
