pub(all) struct Cell { mut n : Int; mut m : Int; k : Int }
pub(all) struct Holder { mut held : Cell; first : Cell }
pub(all) struct Pair { left : Int; right : Int } derive(Eq)
pub(all) struct Letter(Char)
pub(all) struct Couple(Int, Int)
pub(all) struct Node { mut value : Int; mut next : Node? }
pub(all) enum Shape { Empty; Line(Int); Box(Int, side~ : Int) } derive(Eq)
pub(all) enum Colour { Red; Green } derive(Eq)
pub(all) enum Tree { Leaf; Fork(Tree, Int, Tree) }
pub(all) enum Slot { Vacant; Taken(mut by~ : Int) }
suberror Refused { Refused(Int) }
suberror Lost
const LIMIT = 7
let table : ReadOnlyArray[Int] = [3, -1, 4, 1]
fn tick(cell : Cell, by? : Int = LIMIT) -> Int { cell.n = cell.n * 2 + by; cell.n }
fn mix(first : Int, second : Int) -> Int { first * 3 - second }
fn named(first~ : Int, second~ : Int) -> Int { first * 3 - second }
fn defaulted(cell : Cell, first? : Int = tick(cell), second? : Int = cell.n) -> Int { first * 3 - second }
fn Cell::plus(self : Cell, more : Int) -> Int { self.n + more }
fn both(one : Cell, other : Cell) -> Int { one.n = 1; other.n = 2; one.n }
fn hold(cell : Cell) -> Holder { { held: cell, first: cell } }
fn put(items : FixedArray[Int], value : Int) -> Int { items[0] = value; items[1] }
fn halved(n : Int) -> Int raise Refused { guard n % 2 == 0 else { raise Refused(n) }; n / 2 }
fn shape(n : Int) -> Shape { match n { _..<0 => Empty; 0 | 1 => Line(n); _ => Box(n, side=n - 2) } }
fn sum(tree : Tree) -> Int { match tree { Leaf => 0; Fork(left, n, right) => sum(left) + n + sum(right) } }
fn twice(action : () -> Int raise?) -> Int raise? { action() * 3 - action() }
fn optional(n? : Int) -> Int { match n { Some(n) => n; None => -5 } }
fn is_given(letter? : Char) -> Bool { letter is Some(_) }
fn[T] same(value : T) -> T { value }
fn[T] some(value : T) -> T? { Some(value) }
fn[T] is_some(value : T?) -> Bool { value is Some(_) }
fn[T : Compare] larger(left : T, right : T) -> T { if left < right { right } else { left } }
pub(all) struct Noisy { cell : Cell; n : Int }
impl Add for Noisy with fn add(left, right) { { ..left, n: left.n * 3 - right.n + tick(right.cell) } }
impl Eq for Noisy with fn equal(left, right) { tick(left.cell) > right.n }
impl Compare for Noisy with fn compare(left, right) { tick(left.cell, by=right.n) - left.n * 2 }
fn[T : Eq] is_itself(value : T) -> Bool { value == value }
