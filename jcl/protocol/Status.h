#pragma once

#include <jcl/protocol/DeviceInfo.h>

#include <vector>

namespace jcl::protocol {

/// What has been done on a device so far.
struct Activity {
    double busySeconds = 0; ///< The time in which launches were queued or running.
    std::uint64_t launches = 0;
    std::uint64_t bytesIn = 0;
    std::uint64_t bytesOut = 0;

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & busySeconds & launches & bytesIn & bytesOut;
    }
};

/// One client of a device, in a worker's status. The texts are printable UTF-8.
struct ClientStatus {
    std::string name;   ///< The name that the client gave.
    std::string kernel; ///< The last kernel that it has queued.
    std::uint64_t queued = 0;
    std::uint64_t memoryBytes = 0;
    Activity activity = {};

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & name & kernel & queued & memoryBytes & activity;
    }
};

/// One device in a worker's status.
struct DeviceStatus {
    DeviceInfo info;
    std::string failure = {}; ///< Why the last executor failed to start. Empty if it started.
    double utilisation = 0;   ///< In the last second, from 0 to 1.
    Activity activity = {};   ///< The total of all its clients since the worker started.
    std::vector<ClientStatus> clients = {};

    [[nodiscard]] std::uint64_t usedBytes() const {
        std::uint64_t bytes = 0;
        for (const ClientStatus& client : clients)
            bytes += client.memoryBytes;
        return bytes;
    }

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & info & failure & utilisation & activity & clients;
    }
};

/// Client to daemon. The answer is `WorkerStatus`.
struct AskStatus {
    template <class Archive> void serialize(Archive& /*archive*/, unsigned /*version*/) {}
};

/// Daemon to client: what the worker and its devices are doing.
struct WorkerStatus {
    std::string release;
    double seconds = 0; ///< Since the worker started.
    bool leaving = false;
    std::vector<DeviceStatus> devices = {};

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & release & seconds & leaving & devices;
    }
};

} // namespace jcl::protocol
