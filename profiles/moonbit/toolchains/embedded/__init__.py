"""The requests and raw answers of the embedded toolchain: the makers' compiler, run by Node for the JS target."""
