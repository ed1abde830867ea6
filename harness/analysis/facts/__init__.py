"""Sets a run's notebook and handoffs against what its game said. No model is asked."""
