// The runtime's API, so that the host code beside a kernel still parses.
#pragma once

#ifdef __HIP__
#define SHIM(name) hip##name
#define hipLaunchKernelGGL(kernel, grid, block, shared, stream, ...) \
  kernel<<<grid, block, shared, stream>>>(__VA_ARGS__)
#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define HIP_SYMBOL(name) name
#else
#define SHIM(name) cuda##name
#endif

typedef enum SHIM(Error) { SHIM(Success), SHIM(ErrorInvalidValue), SHIM(ErrorMemoryAllocation) } SHIM(Error_t);
enum SHIM(MemcpyKind) {
  SHIM(MemcpyHostToHost), SHIM(MemcpyHostToDevice), SHIM(MemcpyDeviceToHost), SHIM(MemcpyDeviceToDevice),
  SHIM(MemcpyDefault)
};
typedef struct shim_stream *SHIM(Stream_t);
typedef struct shim_event *SHIM(Event_t);
typedef struct SHIM(DeviceProp) {
  char name[256], gcnArchName[256];
  size_t totalGlobalMem, sharedMemPerBlock;
  int major, minor, multiProcessorCount, warpSize, regsPerBlock, clockRate, memoryClockRate, memoryBusWidth;
  int maxThreadsPerBlock, maxThreadsPerMultiProcessor, maxThreadsDim[3], maxGridSize[3];
} SHIM(DeviceProp_t);
typedef struct SHIM(FuncAttributes) {
  size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
  int numRegs, maxThreadsPerBlock;
} SHIM(FuncAttributes);
enum {
  SHIM(StreamDefault), SHIM(StreamNonBlocking), SHIM(EventDefault), SHIM(EventDisableTiming),
  SHIM(HostAllocDefault), SHIM(HostMallocDefault), SHIM(FuncAttributeMaxDynamicSharedMemorySize),
  SHIM(DevAttrMultiProcessorCount), SHIM(DeviceAttributeMultiprocessorCount)
};

#define SHIM_CALL(name) \
  template <class... Arguments> SHIM(Error_t) SHIM(name)(const Arguments &...) { return SHIM(Success); }
SHIM_CALL(Malloc) SHIM_CALL(MallocManaged) SHIM_CALL(MallocHost) SHIM_CALL(MallocAsync) SHIM_CALL(MallocPitch)
SHIM_CALL(HostMalloc) SHIM_CALL(HostAlloc) SHIM_CALL(Free) SHIM_CALL(FreeHost) SHIM_CALL(FreeAsync)
SHIM_CALL(HostFree) SHIM_CALL(Memcpy) SHIM_CALL(MemcpyAsync) SHIM_CALL(Memcpy2D) SHIM_CALL(MemcpyToSymbol)
SHIM_CALL(MemcpyFromSymbol) SHIM_CALL(Memset) SHIM_CALL(MemsetAsync) SHIM_CALL(MemGetInfo)
SHIM_CALL(MemPrefetchAsync) SHIM_CALL(DeviceSynchronize) SHIM_CALL(DeviceReset) SHIM_CALL(SetDevice)
SHIM_CALL(GetDevice) SHIM_CALL(GetDeviceCount) SHIM_CALL(GetDeviceProperties) SHIM_CALL(DriverGetVersion)
SHIM_CALL(RuntimeGetVersion) SHIM_CALL(GetLastError) SHIM_CALL(PeekAtLastError) SHIM_CALL(StreamCreate)
SHIM_CALL(StreamDestroy) SHIM_CALL(StreamSynchronize) SHIM_CALL(StreamWaitEvent) SHIM_CALL(EventCreate)
SHIM_CALL(EventDestroy) SHIM_CALL(EventRecord) SHIM_CALL(EventSynchronize) SHIM_CALL(EventElapsedTime)
SHIM_CALL(StreamCreateWithFlags) SHIM_CALL(EventCreateWithFlags) SHIM_CALL(DeviceGetAttribute)
SHIM_CALL(FuncGetAttributes) SHIM_CALL(FuncSetAttribute) SHIM_CALL(MemcpyHtoD) SHIM_CALL(MemcpyDtoH)
SHIM_CALL(OccupancyMaxActiveBlocksPerMultiprocessor) SHIM_CALL(OccupancyMaxPotentialBlockSize)
const char *SHIM(GetErrorString)(SHIM(Error_t));
const char *SHIM(GetErrorName)(SHIM(Error_t));

// Clang turns <<<...>>> into a call of one of these, depending on the SDK that it finds.
#define SHIM_LAUNCH(name) extern "C" int name(dim3, dim3, size_t = 0, SHIM(Stream_t) = 0);
SHIM_LAUNCH(SHIM(ConfigureCall))
SHIM_LAUNCH(__hipPushCallConfiguration)
SHIM_LAUNCH(__cudaPushCallConfiguration)
