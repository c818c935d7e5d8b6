#pragma once

#include <jcl/protocol/Message.h>
#include <jcl/system/ChildProcess.h>

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <list>
#include <mutex>
#include <thread>

namespace jcl::worker {

/// The executor processes of one device: those that serve clients, and a warm spare. They end with the pool.
class ExecutorPool {
public:
    /// Called on any thread with a `Ticket` or a `Refusal`, and after a ticket with `Leaving` or `ExecutorEnded`.
    using Answer = std::function<void(const protocol::Message&)>;

    /// Returns the command line that starts an executor on `units` compute units, or with 0 on all.
    using Command = std::function<std::vector<std::string>(std::uint64_t units)>;

    /// `label` names the device in the log. The pool serves at most `most` clients at a time.
    ExecutorPool(Command command, std::string label, std::size_t most, bool isCpu);

    /// Waits until the first executor is warm, or has failed.
    void awaitFirst() const { _firstWarm.wait(); }

    /// Gives a client the warm spare, or if `units` is not 0, starts an executor on that many compute units. The
    /// executor ends if the client is `gone` before it has connected.
    void admit(std::uint64_t units, Answer answer, std::stop_token gone);

    /// Tells the clients that the worker is stopping, and admits no new clients.
    void announceStop();
    /// The number of executors that have a client.
    [[nodiscard]] std::size_t serving();
    /// Why the last executor did not start. Empty if it did.
    [[nodiscard]] std::string failure();

private:
    struct Spare {
        std::unique_ptr<system::ChildProcess> process;
        protocol::Message answer;
    };

    struct Request {
        std::uint64_t units = 0;
        Answer answer;
        std::stop_token gone;
    };

    struct Serving {
        Answer answer;
        bool ended = false;
        std::jthread watcher = {};
        std::unique_ptr<system::ChildProcess> process = {}; // destroyed before the watcher, which ends that
        std::unique_ptr<std::stop_callback<std::function<void()>>> onGone = {};
    };

    void watch(Serving& serving, int pid);
    [[nodiscard]] std::size_t busy() const;
    void run(const std::stop_token& stop);
    Spare warmUp(const std::stop_token& stop, std::uint64_t units = 0);
    void handOver(Spare spare, const Request& request);
    /// None if only a client has left, or the pool stops.
    std::optional<Request> nextRequest(const std::stop_token& stop);

    const Command _command;
    const std::string _label;
    const std::size_t _most;
    const bool _warmsWhenIdle; // a spare would take the only core from a client's kernels
    std::promise<void> _warmed;
    const std::shared_future<void> _firstWarm = _warmed.get_future();
    std::mutex _mutex;
    std::list<Serving> _serving;
    bool _leaving = false;
    std::string _failure;
    std::condition_variable_any _asked;
    std::deque<Request> _requests; // the first stays until it is answered
    std::jthread _thread;
};

} // namespace jcl::worker
