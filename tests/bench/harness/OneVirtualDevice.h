#pragma once

#include <jcl/Options.h>
#include <jcl/system/Installation.h>
#include <tests/support/TempFolder.h>

namespace jcl::benchmarks {

/// The environment in which a program sees the workers that some options name as one device.
class OneVirtualDevice {
public:
    explicit OneVirtualDevice(Options options) : _options(std::move(options)) {
        _folder.write("vendors/jcl.icd", system::installedLibrary("libjcl-opencl.so"));
    }

    /// With a `worker`, the device has no other.
    [[nodiscard]] std::vector<std::string> environment(const std::string& placement = "adaptive",
                                                       const std::string& worker = {}) const {
        return {"OCL_ICD_VENDORS=" + _folder.path().string() + "/vendors/",
                "JCL_KEY_FILE=" + _options.values().at("key-file"),
                "JCL_WORKERS=" + (worker.empty() ? _options.values().at("workers") : worker), "JCL_SINGLE_DEVICE=on",
                "JCL_PLACEMENT=" + placement};
    }

private:
    const Options _options;
    test::TempFolder _folder;
};

} // namespace jcl::benchmarks
