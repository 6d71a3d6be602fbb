name = "example/contracts"

version = "0.1.0"
