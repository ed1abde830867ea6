"""Other people's runs, written as ours."""
