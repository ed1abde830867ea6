"""Groups finished runs into arms and compares them."""
