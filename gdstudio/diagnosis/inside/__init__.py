"""One step of a run, taken again slowly: its graph, its gradients and its update."""
