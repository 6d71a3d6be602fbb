name = "golden/halts"
