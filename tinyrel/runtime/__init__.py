"""Worker processes, the cluster, and progress messages."""
