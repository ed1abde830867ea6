"""Many runs at once: suites and scenarios play them, and reports compare them."""
