# A library of its own, so that only it sees the headers of libvips.
add_library(brood_pictures STATIC picture.cpp codecs/signatures.cpp)
target_link_libraries(brood_pictures PUBLIC brood_kernels)
# At -O2, GCC leaves loops of unknown length scalar.
set_source_files_properties(picture.cpp PROPERTIES COMPILE_OPTIONS -O3)

target_sources(brood_engine PRIVATE
  arrays.cpp audit.cpp byte_stream.cpp cifar.cpp class_folders.cpp copies.cpp data_set.cpp file_tree.cpp
  folder_layout.cpp formats.cpp host.cpp idx.cpp image_files.cpp mirroring.cpp npy.cpp parts.cpp split.cpp)
target_link_libraries(brood_engine PRIVATE brood_machine brood_pictures)
set_source_files_properties(audit.cpp TARGET_DIRECTORY brood_engine PROPERTIES COMPILE_OPTIONS ${BROOD_RUNS_ONCE})

if(BROOD_PORTABLE)
  target_sources(brood_pictures PRIVATE codecs/left_out.cpp)
  target_sources(brood_engine PRIVATE archive_left_out.cpp)
  return()
endif()

find_package(LibArchive REQUIRED GLOBAL)
target_sources(brood_engine PRIVATE archive.cpp)
target_link_libraries(brood_engine PRIVATE LibArchive::LibArchive)

find_package(JPEG REQUIRED GLOBAL)
find_package(PkgConfig REQUIRED)
pkg_check_modules(VIPS REQUIRED IMPORTED_TARGET GLOBAL vips>=8.13)
pkg_check_modules(DEFLATE REQUIRED IMPORTED_TARGET GLOBAL libdeflate)
find_path(BROOD_STB_INCLUDE stb/stb_image.h REQUIRED)
target_sources(brood_pictures PRIVATE
  codecs/bmp.cpp codecs/codecs.cpp codecs/jpeg.cpp codecs/png.cpp codecs/tiff_tags.cpp codecs/vips.cpp)
target_include_directories(brood_pictures SYSTEM PRIVATE ${BROOD_STB_INCLUDE})
target_link_libraries(brood_pictures PRIVATE PkgConfig::VIPS JPEG::JPEG PkgConfig::DEFLATE)
