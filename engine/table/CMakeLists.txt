# Debian ships libcsv as a static library too, which is small enough to use everywhere.
find_library(CSV_LIBRARY NAMES libcsv.a csv REQUIRED)

add_library(brood_table STATIC
  arff.cpp copies.cpp data_table.cpp delimited.cpp encoding.cpp fit_encoding.cpp folds.cpp header.cpp labels.cpp
  libsvm_export.cpp libsvm_format.cpp numbers.cpp records.cpp table_model.cpp)
target_link_libraries(brood_table PUBLIC brood_engine PRIVATE ${CSV_LIBRARY} nlohmann_json::nlohmann_json)
# JSON's templates, which run once.
set_source_files_properties(table_model.cpp PROPERTIES COMPILE_OPTIONS -O0)
