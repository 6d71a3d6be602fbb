name = "example/composition"

version = "0.1.0"
