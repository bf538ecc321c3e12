"""Where work runs, and how it reports: threads, clusters, the home folder and progress."""
