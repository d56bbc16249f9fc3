file(READ parts/style.css style_sheet)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS parts/style.css)
configure_file(parts/style.cpp.in style.cpp @ONLY)

add_library(brood_report STATIC
  ancestry.cpp data_cards.cpp landscape.cpp network_cards.cpp network_drawing.cpp network_report.cpp report.cpp
  comparison_report.cpp replay_report.cpp run_cards.cpp search_cards.cpp svm_report.cpp
  parts/chart.cpp parts/markup.cpp parts/matrix.cpp parts/page.cpp parts/scale.cpp parts/thumbnail.cpp
  parts/wording.cpp ${CMAKE_CURRENT_BINARY_DIR}/style.cpp)
target_link_libraries(brood_report PUBLIC brood_ga PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
target_compile_options(brood_report PRIVATE ${BROOD_RUNS_ONCE})
