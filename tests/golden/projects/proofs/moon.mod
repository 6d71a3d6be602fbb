name = "golden/proofs"
