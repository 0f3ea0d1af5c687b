value * at.scalar<float>(0)
