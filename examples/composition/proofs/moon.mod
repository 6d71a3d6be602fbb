name = "example/composition_proof"
