float store(complex<float> value, Element at) { return norm(value) + at.index; }
