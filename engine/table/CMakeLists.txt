# Debian ships these as static libraries too, which are small enough to use everywhere.
find_library(CSV_LIBRARY NAMES libcsv.a csv REQUIRED)
find_library(UTF8PROC_LIBRARY NAMES libutf8proc.a utf8proc REQUIRED)

add_library(brood_table STATIC
  arff.cpp binding.cpp copies.cpp data_table.cpp delimited.cpp encoding.cpp fit_encoding.cpp folds.cpp header.cpp
  labels.cpp libsvm_export.cpp libsvm_format.cpp names.cpp numbers.cpp records.cpp table_model.cpp)
target_link_libraries(brood_table
  PUBLIC brood_engine PRIVATE ${CSV_LIBRARY} ${UTF8PROC_LIBRARY} nlohmann_json::nlohmann_json)
