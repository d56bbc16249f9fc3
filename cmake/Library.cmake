# brood::brood, the library that other programs link. It is one shared object that holds all the layers, so
# that its users need neither the CUDA language nor the development files of brood's own dependencies.

# Appends to the list named `found` the project's compiled libraries that `target` links, itself included.
function(brood_collect_libraries target found)
  if(NOT TARGET ${target} OR target IN_LIST ${found})
    return()
  endif()
  get_target_property(imported ${target} IMPORTED)
  get_target_property(type ${target} TYPE)
  if(imported)
    return()
  elseif(NOT type STREQUAL INTERFACE_LIBRARY)
    list(APPEND ${found} ${target})
  endif()
  get_property(own TARGET ${target} PROPERTY LINK_LIBRARIES)
  get_property(passed_on TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES)
  get_property(sources TARGET ${target} PROPERTY SOURCES)
  list(TRANSFORM sources REPLACE "^\\$<TARGET_OBJECTS:(.+)>$" "\\1")
  foreach(dependency IN LISTS own passed_on sources)
    brood_collect_libraries(${dependency} ${found})
  endforeach()
  return(PROPAGATE ${found})
endfunction()

# The library has all that the command links.
set(layers)
get_target_property(linked brood LINK_LIBRARIES)
foreach(dependency IN LISTS linked)
  brood_collect_libraries(${dependency} layers)
endforeach()

set(archives)
foreach(layer IN LISTS layers)
  set_target_properties(${layer} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  # Without this, position-independent code would inline less.
  target_compile_options(${layer} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-semantic-interposition>)
  get_target_property(type ${layer} TYPE)
  if(type STREQUAL STATIC_LIBRARY)
    list(APPEND archives ${layer})
  endif()
endforeach()

add_library(brood_library SHARED ${PROJECT_SOURCE_DIR}/ga/version.h)
add_library(brood::brood ALIAS brood_library)
set_target_properties(brood_library PROPERTIES
  OUTPUT_NAME brood
  EXPORT_NAME brood
  LINKER_LANGUAGE CXX
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
list(TRANSFORM archives REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archive_files)
target_link_options(brood_library PRIVATE
  LINKER:--whole-archive ${archive_files} LINKER:--no-whole-archive LINKER:-Bsymbolic-functions)
target_link_libraries(brood_library PRIVATE ${archives})
target_include_directories(brood_library INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_compile_definitions(brood_library INTERFACE BROOD_VERSION="${PROJECT_VERSION}")
target_compile_features(brood_library INTERFACE cxx_std_20)
