name = "golden/rules"
