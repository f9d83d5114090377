//! JSON that glTF allows and derived parsers refuse: integers written as `6.0` or `6e0`, and keys
//! that an object repeats, of which the last counts.

use std::borrow::Cow;

use serde::de::{DeserializeOwned, Error as _};
use serde_json::{Error, Value};

/// Up to here, a double holds every integer.
const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// Also returns the text that was parsed in the end. Only a file that fails is rewritten, since a
/// tree of values takes ten times the memory.
pub(super) fn parse<T: DeserializeOwned>(text: &str) -> Result<(T, Cow<'_, str>), Error> {
    let strict = match serde_json::from_str(text) {
        Ok(parsed) => return Ok((parsed, text.into())),
        Err(error) => error,
    };
    let mut value: Value = serde_json::from_str(text)?;
    restore_integers(&mut value);
    let plain = value.to_string();
    match serde_json::from_str(&plain) {
        Ok(parsed) => Ok((parsed, plain.into())),
        // Only the first error has its place in the user's file.
        Err(error) if reason(&error) == reason(&strict) => Err(strict),
        Err(error) => Err(Error::custom(reason(&error))),
    }
}

pub(super) fn convert<T: DeserializeOwned>(value: &Value) -> Result<T, Error> {
    let mut value = value.clone();
    restore_integers(&mut value);
    T::deserialize(value)
}

/// Without its line and column.
fn reason(error: &Error) -> String {
    let message = error.to_string();
    message.rsplit_once(" at line ").map_or(&*message, |(reason, _)| reason).to_owned()
}

/// Extras are the user's, and stay as they are.
fn restore_integers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(restore_integers),
        Value::Object(members) => members
            .iter_mut()
            .filter(|(key, _)| *key != "extras")
            .for_each(|(_, member)| restore_integers(member)),
        _ => {
            if let Some(whole) = value.as_f64().filter(|it| it.fract() == 0.0 && it.abs() < EXACT) {
                *value = (whole as i64).into();
            }
        }
    }
}
