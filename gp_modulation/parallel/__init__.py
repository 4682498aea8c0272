"""Threads, MPI ranks and their launchers, and stopping them all together."""
