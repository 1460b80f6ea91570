"""Context and TaskGraph, from which users reach everything else."""
