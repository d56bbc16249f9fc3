target_sources(brood_ga PRIVATE
  cross_validator.cpp final_model.cpp inputs.cpp nested_folds.cpp problem.cpp run.cpp run_record.cpp search.cpp
  setting_list.cpp settings.cpp space.cpp species.cpp summary.cpp)
target_link_libraries(brood_ga PUBLIC brood_table PRIVATE brood_onnx)
set_source_files_properties(run_record.cpp TARGET_DIRECTORY brood_ga PROPERTIES COMPILE_OPTIONS ${BROOD_RUNS_ONCE})
