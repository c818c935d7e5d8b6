#include <jcl/launch/PrivateWorker.h>

#include <jcl/launch/OneTimeKey.h>
#include <jcl/launch/WorkerProcess.h>

#include <condition_variable>
#include <future>

namespace jcl::launch {

PrivateWorker::PrivateWorker(const std::vector<std::string>& arguments) {
    const OneTimeKey file(_key); // the worker reads it only as it starts
    WorkerSetup setup{arguments};
    setup.arguments.insert(setup.arguments.end(), {"--key-file=" + file.file(), "--devices=all"});

    std::promise<std::string> started;
    std::future<std::string> address = started.get_future();
    _parentThread = std::jthread([setup, started = std::move(started)](const std::stop_token& stop) mutable {
        try {
            const WorkerProcess worker(setup);
            started.set_value(worker.address());
            std::mutex mutex;
            std::unique_lock lock(mutex);
            std::condition_variable_any().wait(lock, stop, [] { return false; });
        } catch (...) {
            started.set_exception(std::current_exception());
        }
    });
    _address = transport::Address::parse(address.get(), 0);
}

} // namespace jcl::launch
