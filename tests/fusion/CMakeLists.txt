add_dependencies(wingbeat-tests wingbeat-rotate)
wingbeat_test_image_example(spectrogram "libpng and libsndfile")
