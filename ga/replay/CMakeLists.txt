target_sources(brood_ga PRIVATE enumeration.cpp search.cpp table.cpp tabulation.cpp)
