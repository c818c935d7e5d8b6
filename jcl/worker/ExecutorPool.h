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

/// The executor processes of one device: those that serve clients, and a warm one for the next. They end with it.
class ExecutorPool {
public:
    /// Takes a `Ticket` or a `Refusal`, and after a ticket the news of its executor, on any thread.
    using Answer = std::function<void(const protocol::Message&)>;

    /// Gives the command that starts an executor on so many compute units; with 0, on all.
    using Command = std::function<std::vector<std::string>(std::uint64_t units)>;

    /// `label` names the device in the log. It serves `most` clients at a time.
    ExecutorPool(Command command, std::string label, std::size_t most);

    /// Waits until the first executor is warm, or has failed.
    void awaitFirst() const { _firstWarm.wait(); }

    /// With `units` other than 0, the executor is started only now.
    void admit(std::uint64_t units, Answer answer);

    /// Tells its clients that the worker is leaving, and admits no more.
    void leave();
    /// Its executors that have a client.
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
    };

    struct Serving {
        Answer answer;
        bool ended = false;
        std::jthread watcher = {};
        std::unique_ptr<system::ChildProcess> process = {}; // goes first, which ends the watcher
    };

    void watch(Serving& serving, int pid);
    [[nodiscard]] std::size_t busy() const;
    void run(const std::stop_token& stop);
    Spare warmUp(const std::stop_token& stop, std::uint64_t units = 0);
    void handOver(Spare spare, const Answer& answer);
    std::optional<Request> nextRequest(const std::stop_token& stop);

    const Command _command;
    const std::string _label;
    const std::size_t _most;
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
