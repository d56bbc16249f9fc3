target_sources(brood_ga PRIVATE
  analysis.cpp lockstep.cpp network_subjects.cpp record.cpp replications.cpp run.cpp svm_subject.cpp variants.cpp)
