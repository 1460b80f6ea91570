"""Starts, watches and stops worker processes, on this machine, on Ray and on EC2."""
