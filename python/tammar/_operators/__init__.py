"""The built-in readers, executors and partitioners, and the options that they take."""
