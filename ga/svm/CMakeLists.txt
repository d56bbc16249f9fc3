target_sources(brood_ga PRIVATE run_record.cpp search.cpp settings.cpp space.cpp species.cpp)
target_link_libraries(brood_ga PUBLIC brood_table)
# JSON's templates, which run once.
set_source_files_properties(run_record.cpp TARGET_DIRECTORY brood_ga PROPERTIES COMPILE_OPTIONS -O0)
