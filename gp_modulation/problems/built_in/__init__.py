"""The built-in problems. Each uses only the public interface, and so is an example too."""
