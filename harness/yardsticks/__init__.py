"""Players that read game memory, to set vision-only scores beside. They are labelled everywhere."""
