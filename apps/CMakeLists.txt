# In the order of `brood --help`. commands/NAME.cpp defines `Command NAME_command()`.
set(commands
  search
  resume
  report
  history
  evaluate
  train
  svm
  compare_search
  compare_svm
  tabulate
  audit
  predict
  describe
  draw
  profile
  bench_population
  bench_predict
  bench_kernels
  bench_compare
  bench_memory
  bench_ranking
  tune
  doctor)

foreach(command IN LISTS commands)
  list(APPEND command_sources commands/${command}.cpp)
  string(APPEND command_declarations "Command ${command}_command();\n")
  string(APPEND command_calls "${command}_command(), ")
endforeach()
configure_file(commands.cpp.in commands.cpp @ONLY)

add_subdirectory(report)

find_package(CLI11 REQUIRED)
find_package(tomlplusplus REQUIRED)

add_executable(brood
  main.cpp
  comparison.cpp
  listed_evaluation.cpp
  prediction.cpp
  table_prediction.cpp
  bench/kernel_benchmark.cpp
  bench/population_benchmark.cpp
  bench/profile_tables.cpp
  bench/workload.cpp
  input/genome_list.cpp
  input/options.cpp
  input/settings_file.cpp
  input/text_file.cpp
  output/output.cpp
  output/progress.cpp
  output/replay_output.cpp
  output/run_output.cpp
  output/svm_output.cpp
  output/trace.cpp
  ${command_sources}
  ${CMAKE_CURRENT_BINARY_DIR}/commands.cpp)
target_link_libraries(brood PRIVATE brood_ga brood_report CLI11::CLI11 nlohmann_json::nlohmann_json)
# Without its target, toml++ is header-only.
if(NOT BROOD_PORTABLE)
  target_link_libraries(brood PRIVATE tomlplusplus::tomlplusplus)
endif()
set_source_files_properties(main.cpp bench/profile_tables.cpp input/settings_file.cpp output/output.cpp
  commands/bench_compare.cpp commands/bench_kernels.cpp commands/profile.cpp PROPERTIES COMPILE_OPTIONS ${BROOD_RUNS_ONCE})
