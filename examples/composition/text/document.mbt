///|
/// What lies beyond Unicode is written as U+FFFD, in three bytes.
fn utf8_scalar_width(scalar : Int) -> Int {
  if scalar <= 0x7F {
    1
  } else if scalar <= 0x7FF {
    2
  } else if scalar <= 0xFFFF {
    3
  } else if scalar <= 0x10FFFF {
    4
  } else {
    3
  }
}

///|
fn utf16_scalar_width(scalar : Int) -> Int {
  if scalar <= 0xFFFF {
    1
  } else {
    2
  }
}

///|
pub fn utf8_length(text : String) -> Int {
  text.iter().fold(init=0, (sum, c) => sum + utf8_scalar_width(c.to_int()))
}

///|
pub fn utf16_length(text : String) -> Int {
  text.iter().fold(init=0, (sum, c) => sum + utf16_scalar_width(c.to_int()))
}
