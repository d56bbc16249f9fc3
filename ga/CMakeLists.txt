if(BROOD_PORTABLE)
  find_library(SQLite3_LIBRARY libsqlite3.a REQUIRED)
endif()
find_package(SQLite3 3.38 REQUIRED)

add_library(brood_ga STATIC
  allowance.cpp
  checksum.cpp
  cost.cpp
  database.cpp
  deadline.cpp
  designs.cpp
  evolve.cpp
  final_result.cpp
  final_training.cpp
  forecast.cpp
  hardware.cpp
  image_run.cpp
  network_cost.cpp
  network_search.cpp
  network_species.cpp
  pareto.cpp
  plan.cpp
  population_trainer.cpp
  preparation.cpp
  ranks.cpp
  resident_data.cpp
  run.cpp
  run_folder.cpp
  run_store.cpp
  scheduler.cpp
  selection.cpp
  setting_table.cpp
  settings.cpp
  sitting.cpp
  speed.cpp
  stored_data.cpp
  strategy_odds.cpp
  values.cpp)
target_compile_definitions(brood_ga PUBLIC BROOD_VERSION="${PROJECT_VERSION}")
target_link_libraries(brood_ga PUBLIC brood_engine brood_devices brood_onnx brood_profiling PRIVATE SQLite::SQLite3 nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
add_subdirectory(compare)
add_subdirectory(replay)
add_subdirectory(statistics)
add_subdirectory(svm)
