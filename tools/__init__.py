"""Scripts that list what is public, for the manual and for the test that pins it."""
