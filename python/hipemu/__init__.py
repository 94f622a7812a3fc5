"""HIP without a GPU. The package holds the `hipemu` command and its pytest plugin."""
