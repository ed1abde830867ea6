"""Plans and plays many runs: suites, scenarios, sweeps, whatif and the swarm."""
