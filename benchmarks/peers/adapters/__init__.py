"""One adapter a system. Each is imported only inside that system's environment."""
