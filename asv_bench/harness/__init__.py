"""What the benchmarks and the scripts share: how a call is described, made, timed and raced."""
