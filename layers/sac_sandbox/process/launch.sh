#!/bin/sh
# Starts Monty with glibc's allocator set to take memory in large steps, which saves a quarter of
# the time to load or receive documents.
# Monty passes on no environment, so this file's path begins with the binary's: BIN/../../launch.sh.
export GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.arena_max=1:glibc.malloc.top_pad=16777216:glibc.malloc.mmap_threshold=33554432:glibc.malloc.trim_threshold=67108864
exec "${0%%/../*}/monty" "$@"
