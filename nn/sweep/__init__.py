"""Many runs: a grid of settings (plan), run on threads or a cluster (running, cluster), kept in a folder (records)."""
