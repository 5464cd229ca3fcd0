//===- DeviceHistogram.h - In place of cub::DeviceHistogram -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_DEVICEHISTOGRAM_H
#define HISTO_DEVICEHISTOGRAM_H

// The calls of cub::DeviceHistogram, with CUB's parameters and template
// parameters. Each takes one row or several, and temporary storage or none.
// Each is compiled when it is first used on a device.
//
// `Named` is the first of any explicit template arguments: CUB's iterator, or
// the type of a sample. `env` is a stream, or an environment that may have a
// stream and a memory resource.

#include "histo/DeviceHistogramCall.h"

namespace histo {

// NOLINTBEGIN(readability-identifier-naming): CUB's names.
struct DeviceHistogram {
  /// What went wrong in this thread's last call.
  static const char *GetLastMessage() { return detail::lastMessage.c_str(); }

  // An array for each channel may be a braced list, which has no type of its
  // own.
  template <int Active>
  using Ints = cuda::std::array<int, Active>;

  template <typename Named = void, typename Counter, typename Level,
            typename Offset, typename Env = cudaStream_t, typename Samples>
  static __host__ __device__ cudaError_t
  HistogramEven(void *storage, size_t &storageBytes, Samples samples,
                Counter *histogram, int numLevels, Level lower, Level upper,
                Offset numSamples, const Env &env = {}) {
    return detail::count<1, 1, Named>({storage, &storageBytes}, samples,
                                      &histogram, &numLevels, numSamples, env,
                                      &lower, &upper);
  }

  template <typename Named = void, typename Counter, typename Level,
            typename Offset, typename Env = cudaStream_t, typename Samples>
  static __host__ __device__ cudaError_t HistogramEven(
      void *storage, size_t &storageBytes, Samples samples, Counter *histogram,
      int numLevels, Level lower, Level upper, Offset rowSamples, Offset rows,
      size_t rowStrideBytes, const Env &env = {}) {
    return detail::count<1, 1, Named>(
        {storage, &storageBytes}, samples, &histogram, &numLevels,
        {rowSamples, rows, rowStrideBytes}, env, &lower, &upper);
  }

  template <typename Named = void, typename Counter, typename Level,
            typename Offset, typename Env = cudaStream_t, typename Samples>
  [[nodiscard]] static __host__ __device__ cudaError_t
  HistogramEven(Samples samples, Counter *histogram, int numLevels, Level lower,
                Level upper, Offset numSamples, const Env &env = {}) {
    return detail::count<1, 1, Named>({}, samples, &histogram, &numLevels,
                                      numSamples, env, &lower, &upper);
  }

  template <typename Named = void, typename Counter, typename Level,
            typename Offset, typename Env = cudaStream_t, typename Samples>
  [[nodiscard]] static __host__ __device__ cudaError_t
  HistogramEven(Samples samples, Counter *histogram, int numLevels, Level lower,
                Level upper, Offset rowSamples, Offset rows,
                size_t rowStrideBytes, const Env &env = {}) {
    return detail::count<1, 1, Named>({}, samples, &histogram, &numLevels,
                                      {rowSamples, rows, rowStrideBytes}, env,
                                      &lower, &upper);
  }

  template <typename Named = void, typename Counter, typename Level,
            typename Offset, typename Env = cudaStream_t, typename Samples>
  static __host__ __device__ cudaError_t
  HistogramRange(void *storage, size_t &storageBytes, Samples samples,
                 Counter *histogram, int numLevels, const Level *edges,
                 Offset numSamples, const Env &env = {}) {
    return detail::count<1, 1, Named>({storage, &storageBytes}, samples,
                                      &histogram, &numLevels, numSamples, env,
                                      &edges);
  }

  template <typename Named = void, typename Counter, typename Level,
            typename Offset, typename Env = cudaStream_t, typename Samples>
  static __host__ __device__ cudaError_t HistogramRange(
      void *storage, size_t &storageBytes, Samples samples, Counter *histogram,
      int numLevels, const Level *edges, Offset rowSamples, Offset rows,
      size_t rowStrideBytes, const Env &env = {}) {
    return detail::count<1, 1, Named>(
        {storage, &storageBytes}, samples, &histogram, &numLevels,
        {rowSamples, rows, rowStrideBytes}, env, &edges);
  }

  template <typename Named = void, typename Counter, typename Level,
            typename Offset, typename Env = cudaStream_t, typename Samples>
  [[nodiscard]] static __host__ __device__ cudaError_t
  HistogramRange(Samples samples, Counter *histogram, int numLevels,
                 const Level *edges, Offset numSamples, const Env &env = {}) {
    return detail::count<1, 1, Named>({}, samples, &histogram, &numLevels,
                                      numSamples, env, &edges);
  }

  template <typename Named = void, typename Counter, typename Level,
            typename Offset, typename Env = cudaStream_t, typename Samples>
  [[nodiscard]] static __host__ __device__ cudaError_t
  HistogramRange(Samples samples, Counter *histogram, int numLevels,
                 const Level *edges, Offset rowSamples, Offset rows,
                 size_t rowStrideBytes, const Env &env = {}) {
    return detail::count<1, 1, Named>({}, samples, &histogram, &numLevels,
                                      {rowSamples, rows, rowStrideBytes}, env,
                                      &edges);
  }

  template <int Channels, int Active, typename Named = void,
            typename Counter = void, typename Level = void, typename Offset,
            typename = void, typename Samples,
            typename Histograms = detail::Braced<Counter, Counter *, Active>,
            typename NumLevels = Ints<Active>,
            typename Levels = detail::Braced<Level, Level, Active>,
            typename Env = cudaStream_t>
  static __host__ __device__ cudaError_t
  MultiHistogramEven(void *storage, size_t &storageBytes, Samples samples,
                     const Histograms &histograms, const NumLevels &numLevels,
                     const Levels &lower, const Levels &upper, Offset numPixels,
                     const Env &env = {}) {
    return detail::count<Channels, Active, Named>(
        {storage, &storageBytes}, samples, histograms, numLevels, numPixels,
        env, lower, upper);
  }

  template <int Channels, int Active, typename Named = void,
            typename Counter = void, typename Level = void, typename Offset,
            typename = void, typename Samples,
            typename Histograms = detail::Braced<Counter, Counter *, Active>,
            typename NumLevels = Ints<Active>,
            typename Levels = detail::Braced<Level, Level, Active>,
            typename Env = cudaStream_t>
  static __host__ __device__ cudaError_t
  MultiHistogramEven(void *storage, size_t &storageBytes, Samples samples,
                     const Histograms &histograms, const NumLevels &numLevels,
                     const Levels &lower, const Levels &upper, Offset rowPixels,
                     Offset rows, size_t rowStrideBytes, const Env &env = {}) {
    return detail::count<Channels, Active, Named>(
        {storage, &storageBytes}, samples, histograms, numLevels,
        {rowPixels, rows, rowStrideBytes}, env, lower, upper);
  }

  template <int Channels, int Active, typename Named = void,
            typename Counter = void, typename Level = void, typename Offset,
            typename = void, typename Samples,
            typename Histograms = detail::Braced<Counter, Counter *, Active>,
            typename NumLevels = Ints<Active>,
            typename Levels = detail::Braced<Level, Level, Active>,
            typename Env = cudaStream_t>
  [[nodiscard]] static __host__ __device__ cudaError_t MultiHistogramEven(
      Samples samples, const Histograms &histograms, const NumLevels &numLevels,
      const Levels &lower, const Levels &upper, Offset numPixels,
      const Env &env = {}) {
    return detail::count<Channels, Active, Named>(
        {}, samples, histograms, numLevels, numPixels, env, lower, upper);
  }

  template <int Channels, int Active, typename Named = void,
            typename Counter = void, typename Level = void, typename Offset,
            typename = void, typename Samples,
            typename Histograms = detail::Braced<Counter, Counter *, Active>,
            typename NumLevels = Ints<Active>,
            typename Levels = detail::Braced<Level, Level, Active>,
            typename Env = cudaStream_t>
  [[nodiscard]] static __host__ __device__ cudaError_t MultiHistogramEven(
      Samples samples, const Histograms &histograms, const NumLevels &numLevels,
      const Levels &lower, const Levels &upper, Offset rowPixels, Offset rows,
      size_t rowStrideBytes, const Env &env = {}) {
    return detail::count<Channels, Active, Named>(
        {}, samples, histograms, numLevels, {rowPixels, rows, rowStrideBytes},
        env, lower, upper);
  }

  template <int Channels, int Active, typename Named = void,
            typename Counter = void, typename Level = void, typename Offset,
            typename = void, typename Samples,
            typename Histograms = detail::Braced<Counter, Counter *, Active>,
            typename NumLevels = Ints<Active>,
            typename Edges = detail::Braced<Level, const Level *, Active>,
            typename Env = cudaStream_t>
  static __host__ __device__ cudaError_t MultiHistogramRange(
      void *storage, size_t &storageBytes, Samples samples,
      const Histograms &histograms, const NumLevels &numLevels,
      const Edges &edges, Offset numPixels, const Env &env = {}) {
    return detail::count<Channels, Active, Named>(
        {storage, &storageBytes}, samples, histograms, numLevels, numPixels,
        env, edges);
  }

  template <int Channels, int Active, typename Named = void,
            typename Counter = void, typename Level = void, typename Offset,
            typename = void, typename Samples,
            typename Histograms = detail::Braced<Counter, Counter *, Active>,
            typename NumLevels = Ints<Active>,
            typename Edges = detail::Braced<Level, const Level *, Active>,
            typename Env = cudaStream_t>
  static __host__ __device__ cudaError_t
  MultiHistogramRange(void *storage, size_t &storageBytes, Samples samples,
                      const Histograms &histograms, const NumLevels &numLevels,
                      const Edges &edges, Offset rowPixels, Offset rows,
                      size_t rowStrideBytes, const Env &env = {}) {
    return detail::count<Channels, Active, Named>(
        {storage, &storageBytes}, samples, histograms, numLevels,
        {rowPixels, rows, rowStrideBytes}, env, edges);
  }

  template <int Channels, int Active, typename Named = void,
            typename Counter = void, typename Level = void, typename Offset,
            typename = void, typename Samples,
            typename Histograms = detail::Braced<Counter, Counter *, Active>,
            typename NumLevels = Ints<Active>,
            typename Edges = detail::Braced<Level, const Level *, Active>,
            typename Env = cudaStream_t>
  [[nodiscard]] static __host__ __device__ cudaError_t MultiHistogramRange(
      Samples samples, const Histograms &histograms, const NumLevels &numLevels,
      const Edges &edges, Offset numPixels, const Env &env = {}) {
    return detail::count<Channels, Active, Named>(
        {}, samples, histograms, numLevels, numPixels, env, edges);
  }

  template <int Channels, int Active, typename Named = void,
            typename Counter = void, typename Level = void, typename Offset,
            typename = void, typename Samples,
            typename Histograms = detail::Braced<Counter, Counter *, Active>,
            typename NumLevels = Ints<Active>,
            typename Edges = detail::Braced<Level, const Level *, Active>,
            typename Env = cudaStream_t>
  [[nodiscard]] static __host__ __device__ cudaError_t MultiHistogramRange(
      Samples samples, const Histograms &histograms, const NumLevels &numLevels,
      const Edges &edges, Offset rowPixels, Offset rows, size_t rowStrideBytes,
      const Env &env = {}) {
    return detail::count<Channels, Active, Named>(
        {}, samples, histograms, numLevels, {rowPixels, rows, rowStrideBytes},
        env, edges);
  }
};
// NOLINTEND(readability-identifier-naming)

} // namespace histo

#endif // HISTO_DEVICEHISTOGRAM_H
