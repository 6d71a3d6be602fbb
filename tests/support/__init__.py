"""All the code that tests share. A test module imports from here, and from no other part of tests/."""
