target_sources(brood_ga PRIVATE
  setting_table.cpp suggestion.cpp values.cpp)
