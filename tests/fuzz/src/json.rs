//! Mutates JSON as a tree, since most changes to its bytes are only syntax errors.

use libfuzzer_sys::fuzzer_mutate;
use serde_json::{Value, json};

/// Changes one value in one line of JSON. Every third time, and where the line is none, it changes bytes.
pub fn mutate(data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let mut random = fastrand::Rng::with_seed(seed.into());
    match (random.u8(..3) > 0).then(|| mutated(&data[..size], &mut random)).flatten() {
        Some(changed) if changed.len() <= most => {
            data[..changed.len()].copy_from_slice(&changed);
            changed.len()
        }
        _ => fuzzer_mutate(data, size, most),
    }
}

fn mutated(data: &[u8], random: &mut fastrand::Rng) -> Option<Vec<u8>> {
    let mut lines: Vec<_> = data.split(|&byte| byte == b'\n').collect();
    let chosen = random.usize(..lines.len());
    let mut tree: Value = serde_json::from_slice(lines[chosen]).ok()?;
    let other = somewhere(&mut tree, random).clone();
    let node = somewhere(&mut tree, random);
    match (node, random.u8(..6)) {
        (Value::String(text), ..4) => {
            let mut bytes = text.as_bytes().to_vec();
            let (size, most) = (bytes.len(), bytes.len() + 64);
            bytes.resize(most, 0);
            let size = fuzzer_mutate(&mut bytes, size, most);
            *text = String::from_utf8_lossy(&bytes[..size]).into_owned();
        }
        (Value::Array(items), ..2) => items.extend_from_within(..),
        (Value::Object(fields), ..4) => fields.retain(|_, _| random.u8(..4) > 0),
        (node, 4) => *node = other,
        (node, _) => {
            let odd = json!([null, true, 0, -1, 0.5, u32::MAX, i64::MIN, i64::MAX, u64::MAX, "", [], {}]);
            *node = random.choice(odd.as_array()?)?.clone();
        }
    }
    let line = tree.to_string();
    lines[chosen] = line.as_bytes();
    Some(lines.join(&b'\n'))
}

fn somewhere<'t>(tree: &'t mut Value, random: &mut fastrand::Rng) -> &'t mut Value {
    let count = tree.as_array().map(Vec::len).or(tree.as_object().map(|fields| fields.len())).unwrap_or(0);
    if count == 0 || random.u8(..8) == 0 {
        return tree;
    }
    let at = random.usize(..count);
    match tree {
        Value::Object(fields) => somewhere(fields.values_mut().nth(at).unwrap(), random),
        list => somewhere(&mut list[at], random),
    }
}
