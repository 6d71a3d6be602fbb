pub fn f() -> Unit { }
