//===- DeviceHistogramCall.h - The parts of the CUB header ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_DEVICEHISTOGRAMCALL_H
#define HISTO_DEVICEHISTOGRAMCALL_H

// Nothing here is for users. Include histo/DeviceHistogram.h.

#include "histo/Histo.h"

#include <cuda/std/array>
#include <cuda/std/iterator>
#include <cuda/version>
#include <cuda_runtime_api.h>
#include <thrust/type_traits/is_contiguous_iterator.h>

// Environments came to CUB with CCCL 3.2.
#define HISTO_HAS_ENVIRONMENTS (CCCL_VERSION >= 3002000)
#if HISTO_HAS_ENVIRONMENTS
#include <cuda/memory_resource>
#include <cuda/stream>
#endif

#include <map>
#include <mutex>

namespace histo::detail {

inline thread_local std::string lastMessage;

inline cudaError_t finish(HistoStatus status, const std::string &message) {
  lastMessage = message;
  switch (status) {
  case HistoSuccess:
    return cudaSuccess;
  case HistoInvalidArgument:
  case HistoCompileError:
    return cudaErrorInvalidValue;
  case HistoUnsupported:
    return cudaErrorNotSupported;
  default:
    return cudaErrorUnknown;
  }
}

/// The pixels of an image, or of one row.
struct Region {
  template <typename Offset>
  __host__ __device__ Region(Offset rowPixels, Offset rows = Offset{1},
                             size_t rowStrideBytes = 0)
      : rowPixels(static_cast<int64_t>(rowPixels)),
        rows(static_cast<int64_t>(rows)), rowStrideBytes(rowStrideBytes) {}

  int64_t rowPixels, rows;
  size_t rowStrideBytes;
};

/// CUB's temporary storage. Without `bytes`, the call finds its own.
struct Storage {
  void *data = nullptr;
  size_t *bytes = nullptr;
};

/// One call, for the types and channels of one program.
template <HistoBinning Binning, int Channels, int Active, typename Sample,
          typename Counter, typename Level>
class Call {
  static_assert(getType<Sample>() != HistoNoType &&
                    getType<Level>() != HistoNoType,
                "samples and levels must be integers or floats");
  static_assert(getType<Counter>() != HistoNoType && sizeof(Counter) >= 4,
                "counters must be integers or floats of 32 or 64 bits");
  static_assert(Active >= 1 && Active <= Channels);

  // CUB computes even bins in the common type of the sample and the level.
  static constexpr bool kIsExact =
      std::is_integral_v<Sample> && std::is_integral_v<Level>;
  static constexpr bool kIsDouble =
      std::is_same_v<Sample, double> || std::is_same_v<Level, double>;
  using Bound = std::conditional_t<
      kIsExact, std::conditional_t<std::is_signed_v<Level>, int64_t, uint64_t>,
      std::conditional_t<kIsDouble, double, float>>;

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

  void setLevels(const Level *lower, const Level *upper) {
    for (int c = 0, next = 0; c < Active; ++c) {
      for (Level level : {lower[c], upper[c]}) {
        bounds[next] = static_cast<Bound>(level);
        arguments[1 + next] = {&bounds[next], 0, nullptr, nullptr};
        ++next;
      }
    }
  }

  void setLevels(const Level *const *edges) {
    for (int c = 0; c < Active; ++c)
      arguments[1 + c] = {const_cast<Level *>(edges[c]), 1, &levels[c],
                          nullptr};
  }

  cudaError_t run(Storage storage, cudaStream_t stream) {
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
    HistoCall call{};
    call.stream = stream;
    call.queryOnly = storage.bytes && !storage.data;
    if (storage.data) {
      size_t padding = -reinterpret_cast<uintptr_t>(storage.data) % alignment;
      call.scratch = static_cast<char *>(storage.data) + padding;
      call.scratchBytes = static_cast<int64_t>(*storage.bytes - padding);
    }
    histoRun(program, arguments, kCount, &call);
    if (call.queryOnly && call.status == HistoSuccess)
      *storage.bytes = call.scratchNeeded + alignment;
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
      descriptor.totalType = !std::is_integral_v<Counter> ? getType<Counter>()
                             : sizeof(Counter) == 4       ? HistoI32
                                                          : HistoI64;
      descriptor.boundType =
          Binning == HistoEven ? getType<Bound>() : getType<Level>();
      descriptor.typedBounds = true;
      descriptor.rule = kIsExact ? HistoRuleExact : HistoRuleScale;
      descriptor.widen = !kIsExact && kIsDouble;
      descriptor.narrow = !kIsExact && !kIsDouble;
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

//===----------------------------------------------------------------------===//
// What CUB's callers pass
//===----------------------------------------------------------------------===//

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
template <typename T>
using Pointee = std::remove_cv_t<std::remove_pointer_t<T>>;

template <typename T>
constexpr bool kIsNumber = getType<T>() != HistoNoType;
template <>
inline constexpr bool kIsNumber<void> = false;

/// The type of the samples' argument. An explicit template argument, `Named`,
/// may be CUB's iterator or the type of a sample.
template <typename Named, typename Passed>
using Iterator = std::conditional_t<
    std::is_void_v<Named>, Passed,
    std::conditional_t<kIsNumber<Named>, const Named *, Named>>;

template <typename Iterator>
auto getAddress(Iterator samples) {
  constexpr bool isContiguous =
      thrust::is_contiguous_iterator<Iterator>::value ||
      cuda::std::contiguous_iterator<Iterator>;
  static_assert(isContiguous,
                "histo reads samples that lie side by side in memory: pass a "
                "pointer or a contiguous iterator. Copy those of a fancy "
                "iterator into an array first, or write its expression in IR "
                "for histo_add_library");
  using Sample = typename cuda::std::iterator_traits<Iterator>::value_type;
  if constexpr (std::is_pointer_v<Iterator>)
    return static_cast<const Sample *>(samples);
  else if constexpr (!isContiguous)
    return static_cast<const Sample *>(nullptr);
  else if constexpr (std::is_pointer_v<decltype(&*samples)>)
    return static_cast<const Sample *>(&*samples);
  else // The address of Thrust's reference is one of Thrust's pointers.
    return static_cast<const Sample *>((&*samples).get());
}

/// `env` is a stream, or an environment that may have one.
template <typename Env>
cudaStream_t getStream(const Env &env) {
  // Once it has a type, the literal 0 is no longer a null pointer.
  if constexpr (std::is_integral_v<Env>)
    return nullptr;
#if HISTO_HAS_ENVIRONMENTS
  else if constexpr (std::is_invocable_v<decltype(cuda::get_stream), Env> &&
                     !std::is_convertible_v<Env, cudaStream_t>)
    return cuda::get_stream(env).get();
  else if constexpr (!std::is_convertible_v<Env, cudaStream_t>)
    return nullptr;
#endif
  else
    return env;
}

/// With no storage, it takes memory from the environment's resource if there is
/// one. Otherwise the runtime allocates on the stream.
template <typename AnyCall, typename Env>
cudaError_t runIn(AnyCall &call, Storage storage, const Env &env) {
  if constexpr (std::is_integral_v<Env>) {
    if (env != 0)
      return finish(HistoInvalidArgument,
                    "the stream is a number; is the row stride missing?");
  }
  cudaStream_t stream = getStream(env);
#if HISTO_HAS_ENVIRONMENTS
  if constexpr (std::is_invocable_v<decltype(cuda::mr::get_memory_resource),
                                    const Env &>) {
    if (size_t bytes = 0; !storage.bytes) {
      if (cudaError_t error = call.run({nullptr, &bytes}, stream))
        return error;
      constexpr size_t alignment = cuda::mr::default_cuda_malloc_alignment;
      auto resource = cuda::mr::get_memory_resource(env);
      void *data;
#ifdef __cpp_exceptions
      try {
        data = resource.allocate(cuda::stream_ref(stream), bytes, alignment);
      } catch (const std::exception &error) {
        lastMessage = error.what();
        return cudaErrorMemoryAllocation;
      }
#else
      data = resource.allocate(cuda::stream_ref(stream), bytes, alignment);
#endif
      cudaError_t error = call.run({data, &bytes}, stream);
      resource.deallocate(cuda::stream_ref(stream), data, bytes, alignment);
      return error;
    }
  }
#endif
  return call.run(storage, stream);
}

/// `levels` are the lower and the upper bounds, or the edges.
template <int Channels, int Active, typename Named, typename Samples,
          typename Histograms, typename NumLevels, typename Env,
          typename... Levels>
__host__ __device__ cudaError_t count(Storage storage, const Samples &samples,
                                      const Histograms &histograms,
                                      const NumLevels &numLevels, Region region,
                                      const Env &env, const Levels &...levels) {
#ifdef __CUDA_ARCH__
  // nvcc instantiates this for the device even if only the host calls it, so a
  // static_assert would refuse every call. This stops only those that are kept.
  asm volatile("histo_DeviceHistogram_cannot_run_in_device_code__"
               "call_it_from_the_host_or_use_cub_here;");
  return cudaErrorNotSupported;
#else
  const auto *address = getAddress<Iterator<Named, Samples>>(samples);
  Call<sizeof...(Levels) == 2 ? HistoEven : HistoEdges, Channels, Active,
       Pointee<decltype(address)>, Pointee<Element<Histograms>>,
       Pointee<std::common_type_t<Element<Levels>...>>>
      call(address, getData(histograms), getData(numLevels), region);
  call.setLevels(getData(levels)...);
  return runIn(call, storage, env);
#endif
}

/// The type of a braced list with a `T` for each channel, if `Named`, an
/// explicit template argument, says what `T` is.
template <typename Named, typename T, int Active>
using Braced =
    std::conditional_t<kIsNumber<Named>, cuda::std::array<T, Active>, Named>;

} // namespace histo::detail

#endif // HISTO_DEVICEHISTOGRAMCALL_H
