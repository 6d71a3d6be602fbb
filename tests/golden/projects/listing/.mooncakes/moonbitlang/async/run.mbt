fn start(body : async () -> Unit noraise) -> Unit = "%async.run"
pub fn run_async_main(main : async () -> Unit) -> Unit { start(() => main() catch { _ => () }) }
