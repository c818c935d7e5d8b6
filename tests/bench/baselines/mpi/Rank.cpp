#include <tests/bench/baselines/mpi/Rank.h>

// The queue is in order, and every step waits for a read before it receives. So the writes of the step before have
// finished by then, and their host memory is free again.

namespace jcl::benchmarks {

Rank::Rank(const cl::Device& device, const Launch& launch)
    : _device(device, launch), _groupRows(launch.group.back()),
      _rowFloats(launch.array(Array::Use::Overwrite).slice / sizeof(float)) {
    int ranks = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Comm_rank(MPI_COMM_WORLD, &_rank);
    const std::size_t groups = launch.range.back() / _groupRows;
    const auto firstRowOf = [&](int rank) { return groups * rank / ranks * _groupRows; };
    for (int rank = 0; rank < ranks; ++rank) {
        _offsets.push_back(static_cast<int>(firstRowOf(rank) * _rowFloats));
        _counts.push_back(static_cast<int>((firstRowOf(rank + 1) - firstRowOf(rank)) * _rowFloats));
    }
    _firstRow = firstRowOf(_rank);
    _rows = firstRowOf(_rank + 1) - _firstRow;
    _loadReporter = {_rank > 0 ? _rank - 1 : MPI_PROC_NULL, _rank + 1 < ranks ? _rank + 1 : MPI_PROC_NULL};
    _edges.fill(std::vector<float>(_rowFloats));
    _halos = _edges;
}

void Rank::stepThenExchange() {
    _device.enqueue(_firstRow, _rows);
    readEdges().wait();
    exchangeEdges();
    _device.swap();
}

void Rank::stepWhileExchanging() {
    _device.enqueue(_firstRow, _groupRows);
    _device.enqueue(_firstRow + _rows - _groupRows, _groupRows);
    const cl::Event read = readEdges();
    _device.enqueue(_firstRow + _groupRows, _rows - 2 * _groupRows);
    _device.queue().flush();
    read.wait();
    exchangeEdges();
    _device.swap();
}

void Rank::stepThenGather() {
    _gathered.resize(_offsets.back() + _counts.back());
    _device.enqueue(_firstRow, _rows);
    _device.queue().enqueueReadBuffer(_device.output(), CL_TRUE, _offsets[_rank] * sizeof(float),
                                      _counts[_rank] * sizeof(float), &_gathered[_offsets[_rank]]);
    allGather(_gathered);
    _device.queue().enqueueWriteBuffer(_device.output(), CL_FALSE, 0, _gathered.size() * sizeof(float),
                                       _gathered.data());
    _device.swap();
}

std::vector<float> Rank::state() {
    std::vector<float> values = _device.state();
    allGather(values);
    return values;
}

cl::Event Rank::readEdges() {
    const std::size_t rowBytes = _rowFloats * sizeof(float);
    const std::array rows{_firstRow, _firstRow + _rows - 1};
    cl::Event last;
    for (const std::size_t side : {0, 1})
        if (_loadReporter[side] != MPI_PROC_NULL)
            _device.queue().enqueueReadBuffer(_device.output(), CL_FALSE, rows[side] * rowBytes, rowBytes,
                                              _edges[side].data(), nullptr, &last);
    return last;
}

void Rank::exchangeEdges() {
    const auto count = static_cast<int>(_rowFloats);
    std::array<MPI_Request, 4> requests{};
    for (const std::size_t side : {0, 1}) {
        MPI_Irecv(_halos[side].data(), count, MPI_FLOAT, _loadReporter[side], 0, MPI_COMM_WORLD, &requests[side]);
        MPI_Isend(_edges[side].data(), count, MPI_FLOAT, _loadReporter[side], 0, MPI_COMM_WORLD, &requests[2 + side]);
    }
    MPI_Waitall(requests.size(), requests.data(), MPI_STATUSES_IGNORE);

    const std::size_t rowBytes = _rowFloats * sizeof(float);
    const std::array rows{_firstRow - 1, _firstRow + _rows};
    for (const std::size_t side : {0, 1})
        if (_loadReporter[side] != MPI_PROC_NULL)
            _device.queue().enqueueWriteBuffer(_device.output(), CL_FALSE, rows[side] * rowBytes, rowBytes,
                                               _halos[side].data());
}

void Rank::allGather(std::vector<float>& values) const {
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, values.data(), _counts.data(), _offsets.data(), MPI_FLOAT,
                   MPI_COMM_WORLD);
}

} // namespace jcl::benchmarks
