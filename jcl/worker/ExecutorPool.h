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
    /// Takes a `Ticket` or a `Refusal`, on the pool's thread.
    using Answer = std::function<void(const protocol::Message&)>;

    /// `command` starts an executor. `label` names the device in the log.
    ExecutorPool(std::vector<std::string> command, std::string label);

    /// Waits until the first executor is warm, or has failed.
    void awaitFirst() const { _firstWarm.wait(); }

    void admit(Answer answer);

private:
    struct Spare {
        std::unique_ptr<system::ChildProcess> process;
        protocol::Message answer;
    };

    void run(const std::stop_token& stop);
    Spare warmUp(const std::stop_token& stop);
    Answer nextRequest(const std::stop_token& stop);
    void reap();

    const std::vector<std::string> _command;
    const std::string _label;
    std::promise<void> _warmed;
    const std::shared_future<void> _firstWarm = _warmed.get_future();
    std::list<std::unique_ptr<system::ChildProcess>> _serving;
    std::mutex _mutex;
    std::condition_variable_any _asked;
    std::deque<Answer> _requests;
    std::jthread _thread;
};

} // namespace jcl::worker
