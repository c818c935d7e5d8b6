#pragma once

#include <tests/support/TempFolder.h>

namespace jcl::test {

/// A folder for OCL_ICD_VENDORS that names PoCL, Oclgrind, both or neither.
class Vendors {
public:
    Vendors(bool pocl, bool oclgrind) {
        if (pocl)
            _folder.write("a.icd", readFile("/etc/OpenCL/vendors/pocl.icd"));
        if (oclgrind)
            _folder.write("b.icd", "/usr/lib/oclgrind/liboclgrind-rt-icd.so\n");
    }

    [[nodiscard]] std::string path() const { return _folder.path().string() + "/"; }

private:
    TempFolder _folder;
};

} // namespace jcl::test
