"""Plans and plays many runs: suites, sweeps, scenarios, whatif and the swarm."""
