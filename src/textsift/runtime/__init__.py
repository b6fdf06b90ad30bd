"""What every kernel stands on: the compiler, SIMD lanes and threads."""
