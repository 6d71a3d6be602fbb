name = "moonbitlang/async"
