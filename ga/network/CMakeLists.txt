target_sources(brood_ga PRIVATE
  cost.cpp deadline.cpp designs.cpp final_training.cpp forecast.cpp image_run.cpp network_cost.cpp plan.cpp
  population_trainer.cpp preparation.cpp resident_data.cpp run.cpp search.cpp settings.cpp species.cpp speed.cpp)
