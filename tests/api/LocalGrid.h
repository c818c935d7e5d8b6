#pragma once

#include <jcl/jcl.h>
#include <tests/support/Expect.h>
#include <tests/support/Vendors.h>

#include <cstdlib>
#include <numeric>

namespace jcl::test {

/// Two vendors in this process: PoCL, which works in the client's memory, then Oclgrind, which has its own.
class LocalGrid : public testing::Test {
protected:
    static Grid open() {
        static const Vendors vendors(true, true);
        setenv("OCL_ICD_VENDORS", vendors.path().c_str(), 1);
        return Grid::local();
    }

    static std::vector<int> counting(std::size_t count, int first = 0) {
        std::vector<int> values(count);
        std::iota(values.begin(), values.end(), first);
        return values;
    }

    const Grid grid = open();
    const Device pocl = grid.devices().at(0);
    const Device oclgrind = grid.devices().at(1);
    const Program basics = Program::fromSource(R"(
        kernel void add(int amount, global int* data) { data[get_global_id(0)] += amount; }
        kernel void copy(global const int* from, global int* to) { to[get_global_id(0)] = from[get_global_id(0)]; }
        kernel void spin(uint rounds, global int* data) {
            uint x = data[get_global_id(0)];
            for (uint i = 0; i < rounds; ++i) x = x * 5 + (x >> 3) + 1;
            data[get_global_id(0)] = x;
        })");

    [[nodiscard]] Job add(int amount, const Buffer<int>& data) const {
        return Job(basics.kernel("add")).range(data.size()).args(amount, inOut(data, slice())).balance(even());
    }
};

} // namespace jcl::test
