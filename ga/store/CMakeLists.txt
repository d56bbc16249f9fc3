target_sources(brood_ga PRIVATE
  checksum.cpp database.cpp final_result.cpp run_folder.cpp run_store.cpp sitting.cpp stored_data.cpp)
