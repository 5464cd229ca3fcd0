//===- DeviceHistogram.h - In place of cub::DeviceHistogram -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_DEVICEHISTOGRAM_H
#define HISTO_DEVICEHISTOGRAM_H

// The calls of cub::DeviceHistogram, for samples behind a pointer. Each form is
// compiled when it is first used on a device.

#include "histo/Histo.h"

#include <cuda/std/array>
#include <cuda_runtime_api.h>

#include <map>
#include <mutex>

namespace histo {
namespace detail {

inline thread_local std::string lastMessage;

inline cudaError_t finish(HistoStatus status, const std::string &message) {
  lastMessage = message;
  constexpr cudaError_t errors[] = {cudaSuccess, cudaErrorInvalidValue,
                                    cudaErrorNotSupported, cudaErrorUnknown,
                                    cudaErrorInvalidValue};
  return errors[status];
}

/// The pixels of an image, or of one row.
struct Region {
  int64_t rowPixels, rows = 1;
  size_t rowStrideBytes = 0;
};

/// One call, for the types and channels of one program.
template <HistoBinning Binning, int Channels, int Active, typename Sample,
          typename Counter, typename Level>
class Call {
  static_assert(getType<Sample>() != HistoNoType &&
                    getType<Level>() != HistoNoType,
                "samples and levels must be integers or floats");
  static_assert(std::is_integral_v<Counter> &&
                    (sizeof(Counter) == 4 || sizeof(Counter) == 8),
                "counters must be integers of 32 or 64 bits");
  static_assert(Active >= 1 && Active <= Channels);

  static constexpr bool kIsExact =
      std::is_integral_v<Sample> && std::is_integral_v<Level>;
  using Bound = std::conditional_t<kIsExact, int64_t, double>;

public:
  Call(const Sample *samples, Counter *const *histograms, const int *numLevels,
       Region region)
      : isImage(region.rows != 1),
        isStrideWhole(!isImage || region.rowStrideBytes % sizeof(Sample) == 0),
        shape{region.rows, region.rowPixels, Channels},
        strides{static_cast<int64_t>(region.rowStrideBytes / sizeof(Sample)),
                Channels, 1} {
    arguments[0] = {const_cast<Sample *>(samples), 2 + isImage,
                    shape + !isImage, strides + !isImage};
    for (int c = 0; c < Active; ++c) {
      levels[c] = numLevels[c];
      bins[c] = levels[c] - 1;
      arguments[kCount - Active + c] = {histograms[c], 1, &bins[c], nullptr};
    }
  }
  Call(const Call &) = delete;
  Call &operator=(const Call &) = delete;

  Call &withBounds(const Level *lower, const Level *upper) {
    for (int i = 0; i < 2 * Active; ++i) {
      bounds[i] = static_cast<Bound>((i % 2 ? upper : lower)[i / 2]);
      arguments[1 + i] = {&bounds[i], 0, nullptr, nullptr};
    }
    return *this;
  }

  Call &withEdges(const Level *const *edges) {
    for (int c = 0; c < Active; ++c)
      arguments[1 + c] = {const_cast<Level *>(edges[c]), 1, &levels[c],
                          nullptr};
    return *this;
  }

  cudaError_t run(void *storage, size_t &storageBytes, cudaStream_t stream) {
    if (!isStrideWhole)
      return finish(HistoInvalidArgument,
                    "the row stride is not a whole number of samples");
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
    stream = stream ? stream : cudaStreamPerThread;
#endif
    // This gives a new thread its context, and is allowed during a capture.
    cudaStreamCaptureStatus capture;
    int device;
    cudaError_t error = cudaStreamIsCapturing(stream, &capture);
    if (error == cudaSuccess)
      error = cudaGetDevice(&device);
    if (error != cudaSuccess) {
      lastMessage = cudaGetErrorString(error);
      return error;
    }
    const HistoProgram *program = nullptr;
    if (Status status = findProgram(device, program); !status)
      return finish(status.code, status.message);

    // Like CUB's, the storage may have any alignment.
    constexpr size_t alignment = 16;
    size_t padding = -reinterpret_cast<uintptr_t>(storage) % alignment;
    HistoCall call{};
    call.stream = stream;
    call.queryOnly = !storage;
    call.scratch = static_cast<char *>(storage) + padding;
    call.scratchBytes = static_cast<int64_t>(storageBytes - padding);
    histoRun(program, arguments, kCount, &call);
    if (!storage && call.status == HistoSuccess)
      storageBytes = call.scratchNeeded + alignment;
    return finish(call.status, call.message);
  }

private:
  static constexpr int kCount = 1 + (Binning == HistoEven ? 3 : 2) * Active;

  Status findProgram(int device, const HistoProgram *&found) const {
    static std::mutex mutex;
    static std::map<std::pair<int, bool>, Program> programs;
    std::scoped_lock lock(mutex);
    Program &program = programs[{device, isImage}];
    if (!program.get()) {
      HistoDescriptor descriptor{};
      descriptor.binning = Binning;
      descriptor.sampleType = getType<Sample>();
      descriptor.totalType = sizeof(Counter) == 4 ? HistoI32 : HistoI64;
      descriptor.boundType =
          Binning == HistoEven ? getType<Bound>() : getType<Level>();
      descriptor.rule = kIsExact ? HistoRuleExact : HistoRuleScale;
      descriptor.widen = std::is_same_v<Level, double>;
      descriptor.upperOpen = true;
      descriptor.rank = 1 + isImage;
      descriptor.channels = Channels;
      descriptor.activeChannels = Active;
      if (Status status = program.compile(descriptor); !status)
        return status;
    }
    found = program.get();
    return {};
  }

  bool isImage, isStrideWhole;
  int64_t shape[3], strides[3], levels[Active], bins[Active];
  Bound bounds[2 * Active];
  HistoArgument arguments[kCount];
};

/// The elements of a cuda::std::array or of a C array, which CUB also takes.
template <typename T, size_t N>
const T *getData(const cuda::std::array<T, N> &array) {
  return array.data();
}
template <typename T>
const T *getData(const T *array) {
  return array;
}

template <typename Array>
using Element = std::decay_t<decltype(std::declval<Array>()[0])>;
template <typename Array>
using Pointee = std::remove_cv_t<std::remove_pointer_t<Element<Array>>>;

} // namespace detail

// NOLINTBEGIN(readability-identifier-naming): CUB's names.
struct DeviceHistogram {
  /// What went wrong in this thread's last call.
  static const char *GetLastMessage() { return detail::lastMessage.c_str(); }

  // An array for each channel may be a braced list, which has no type of its
  // own.
  template <int Active>
  using Ints = cuda::std::array<int, Active>;

  template <int Channels, int Active, typename Sample, typename Histograms,
            typename Levels, typename Offset, typename NumLevels = Ints<Active>>
  static cudaError_t
  MultiHistogramEven(void *storage, size_t &storageBytes, const Sample *samples,
                     const Histograms &histograms, const NumLevels &numLevels,
                     const Levels &lower, const Levels &upper, Offset rowPixels,
                     Offset rows, size_t rowStrideBytes,
                     cudaStream_t stream = nullptr) {
    using namespace detail;
    return Call<HistoEven, Channels, Active, Sample, Pointee<Histograms>,
                Element<Levels>>(
               samples, getData(histograms), getData(numLevels),
               {int64_t(rowPixels), int64_t(rows), rowStrideBytes})
        .withBounds(getData(lower), getData(upper))
        .run(storage, storageBytes, stream);
  }

  template <int Channels, int Active, typename Sample, typename Histograms,
            typename Levels, typename Offset, typename NumLevels = Ints<Active>>
  static cudaError_t
  MultiHistogramEven(void *storage, size_t &storageBytes, const Sample *samples,
                     const Histograms &histograms, const NumLevels &numLevels,
                     const Levels &lower, const Levels &upper, Offset pixels,
                     cudaStream_t stream = nullptr) {
    return MultiHistogramEven<Channels, Active>(
        storage, storageBytes, samples, histograms, numLevels, lower, upper,
        pixels, Offset{1}, 0, stream);
  }

  template <int Channels, int Active, typename Sample, typename Histograms,
            typename Edges, typename Offset, typename NumLevels = Ints<Active>>
  static cudaError_t
  MultiHistogramRange(void *storage, size_t &storageBytes,
                      const Sample *samples, const Histograms &histograms,
                      const NumLevels &numLevels, const Edges &edges,
                      Offset rowPixels, Offset rows, size_t rowStrideBytes,
                      cudaStream_t stream = nullptr) {
    using namespace detail;
    return Call<HistoEdges, Channels, Active, Sample, Pointee<Histograms>,
                Pointee<Edges>>(
               samples, getData(histograms), getData(numLevels),
               {int64_t(rowPixels), int64_t(rows), rowStrideBytes})
        .withEdges(getData(edges))
        .run(storage, storageBytes, stream);
  }

  template <int Channels, int Active, typename Sample, typename Histograms,
            typename Edges, typename Offset, typename NumLevels = Ints<Active>>
  static cudaError_t
  MultiHistogramRange(void *storage, size_t &storageBytes,
                      const Sample *samples, const Histograms &histograms,
                      const NumLevels &numLevels, const Edges &edges,
                      Offset pixels, cudaStream_t stream = nullptr) {
    return MultiHistogramRange<Channels, Active>(storage, storageBytes, samples,
                                                 histograms, numLevels, edges,
                                                 pixels, Offset{1}, 0, stream);
  }

  template <typename Sample, typename Counter, typename Level, typename Offset>
  static cudaError_t
  HistogramEven(void *storage, size_t &storageBytes, const Sample *samples,
                Counter *histogram, int numLevels, Level lower, Level upper,
                Offset rowSamples, Offset rows, size_t rowStrideBytes,
                cudaStream_t stream = nullptr) {
    return MultiHistogramEven<1, 1>(storage, storageBytes, samples, &histogram,
                                    &numLevels, &lower, &upper, rowSamples,
                                    rows, rowStrideBytes, stream);
  }

  template <typename Sample, typename Counter, typename Level, typename Offset>
  static cudaError_t
  HistogramEven(void *storage, size_t &storageBytes, const Sample *samples,
                Counter *histogram, int numLevels, Level lower, Level upper,
                Offset numSamples, cudaStream_t stream = nullptr) {
    return HistogramEven(storage, storageBytes, samples, histogram, numLevels,
                         lower, upper, numSamples, Offset{1}, 0, stream);
  }

  template <typename Sample, typename Counter, typename Level, typename Offset>
  static cudaError_t
  HistogramRange(void *storage, size_t &storageBytes, const Sample *samples,
                 Counter *histogram, int numLevels, const Level *edges,
                 Offset rowSamples, Offset rows, size_t rowStrideBytes,
                 cudaStream_t stream = nullptr) {
    return MultiHistogramRange<1, 1>(storage, storageBytes, samples, &histogram,
                                     &numLevels, &edges, rowSamples, rows,
                                     rowStrideBytes, stream);
  }

  template <typename Sample, typename Counter, typename Level, typename Offset>
  static cudaError_t
  HistogramRange(void *storage, size_t &storageBytes, const Sample *samples,
                 Counter *histogram, int numLevels, const Level *edges,
                 Offset numSamples, cudaStream_t stream = nullptr) {
    return HistogramRange(storage, storageBytes, samples, histogram, numLevels,
                          edges, numSamples, Offset{1}, 0, stream);
  }
};
// NOLINTEND(readability-identifier-naming)

} // namespace histo

#endif // HISTO_DEVICEHISTOGRAM_H
