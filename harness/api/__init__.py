"""What `import harness` offers, and what the commands call."""
