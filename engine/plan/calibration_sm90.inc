{leaf, 1, 0},
