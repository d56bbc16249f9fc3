# cmake -DROOT=<source folder> -P CheckLayers.cmake
#
# All layers share one include path, so the compiler alone would not notice a dependency in the wrong direction.
cmake_minimum_required(VERSION 3.25)

# The files of `folder` may include none from the folders that `barred` matches.
function(bar folder barred)
  set(stem ${ROOT}/${folder}/*)
  file(GLOB_RECURSE files RELATIVE ${ROOT} ${stem}.h ${stem}.cpp ${stem}.cuh ${stem}.cu)
  foreach(file IN LISTS files)
    file(STRINGS ${ROOT}/${file} upward ENCODING UTF-8 REGEX "^ *# *include *[\"<](${barred}|\\.\\.)/")
    if(upward)
      message(SEND_ERROR "${file} reaches out of its layer: ${upward}")
    endif()
  endforeach()
endfunction()

# Each folder may use only those after it.
function(stack above)
  foreach(folder IN LISTS ARGN)
    bar(${folder} ${above})
    string(APPEND above "|${folder}")
  endforeach()
endfunction()

stack(tests apps ga engine kernels)
stack(ga/compare ga/replay ga/network ga/svm ga/store ga/statistics ga/settings ga/genetic)
bar(ga/network ga/svm)

file(GLOB_RECURSE headers RELATIVE ${ROOT} ${ROOT}/apps/*.h ${ROOT}/ga/*.h ${ROOT}/engine/*.h ${ROOT}/kernels/*.h)
list(FILTER headers EXCLUDE REGEX "/(cuda|cudnn)/")
foreach(file IN LISTS headers)
  file(STRINGS ${ROOT}/${file} vendor ENCODING UTF-8
       REGEX "^ *# *include *(<(cuda|cudnn|cublas|cupti|nvtx|thrust)|\"[a-z]+/(cuda|cudnn)/)")
  if(vendor)
    message(SEND_ERROR "${file} is public but includes CUDA: ${vendor}")
  endif()
endforeach()
