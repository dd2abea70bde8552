# What find_package(hip) gives. The GPU is GPU_TARGETS, or else the one that the runner adds.
get_filename_component(hip_ROOT_DIR "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(hip_INCLUDE_DIRS "${hip_ROOT_DIR}/include")
set(hip_LIBRARIES hip::host hip::device)
set(HIP_INCLUDE_DIRS ${hip_INCLUDE_DIRS})
set(HIP_LIBRARIES ${hip_LIBRARIES})

if(NOT TARGET hip::host)
  add_library(hip::host INTERFACE IMPORTED)
  target_include_directories(hip::host INTERFACE ${hip_INCLUDE_DIRS})
  target_compile_definitions(hip::host INTERFACE __HIP_PLATFORM_AMD__)
  target_link_libraries(hip::host INTERFACE "${hip_ROOT_DIR}/lib/libamdhip64.so")

  set(_hip_targets ${GPU_TARGETS} ${AMDGPU_TARGETS})
  list(TRANSFORM _hip_targets PREPEND --offload-arch=)
  add_library(hip::device INTERFACE IMPORTED)
  target_compile_options(hip::device INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:SHELL:-x hip>" ${_hip_targets})
  target_link_libraries(hip::device INTERFACE hip::host --hip-link ${_hip_targets})
endif()
