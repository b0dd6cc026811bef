"""The experiments of the hypernetwork and RON papers."""
