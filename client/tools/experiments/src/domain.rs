//! The variables, and the values that each may take.

use crate::error::{ExperimentError, InputPart, Mistake};
use crate::operator::ValueType;
use crate::tokens::{check_length, integer, is_name};

const MAX_VARIABLES: usize = 16;

#[derive(Debug, Clone)]
pub(crate) struct Variable {
    pub(crate) name: String,
    pub(crate) kind: ValueType,
    pub(crate) values: Values,
}

/// The values of one variable. There is always at least one, since any claim would hold over an empty domain.
#[derive(Debug, Clone)]
pub(crate) enum Values {
    Range(i64, i64),
    /// Sorted, with no repeats.
    List(Vec<i64>),
}

pub(crate) fn read(entries: &[String]) -> Result<Vec<Variable>, ExperimentError> {
    let mut variables = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        variables.push(
            variable(entry, &variables).map_err(|mistake| mistake.within(InputPart::Domain(index + 1)))?,
        );
    }
    Ok(variables)
}

fn variable(entry: &str, earlier: &[Variable]) -> Result<Variable, Mistake> {
    if earlier.len() == MAX_VARIABLES {
        return Err(Mistake::at(0, format!("more than {MAX_VARIABLES} variables")));
    }
    check_length(entry)?;
    let Some((name, values)) = entry.split_once('=') else {
        return Err(Mistake::at(0, "expected a form like `x=-10..10`, `n=1,2,5` or `p=bool`"));
    };
    let offset = name.len() + 1;
    let name = name.trim_ascii();
    if !is_name(name) {
        return Err(Mistake::at(0, format!("{name:?} cannot name a variable")));
    }
    if earlier.iter().any(|variable| variable.name == name) {
        return Err(Mistake::at(0, format!("`{name}` is declared twice")));
    }
    let (kind, values) = match values.trim_ascii() {
        "bool" => (ValueType::Boolean, Values::Range(0, 1)),
        _ => (ValueType::Integer, Values::read(values, offset)?),
    };
    Ok(Variable { name: name.to_owned(), kind, values })
}

impl Values {
    fn read(text: &str, mut offset: usize) -> Result<Self, Mistake> {
        if let Some((low, high)) = text.split_once("..") {
            let first = integer(low.trim_ascii(), offset)?;
            let last = integer(high.trim_ascii(), offset + low.len() + 2)?;
            if first > last {
                return Err(Mistake::at(offset, "the range is empty"));
            }
            return Ok(Self::Range(first, last));
        }
        let mut list = Vec::new();
        for item in text.split(',') {
            list.push(integer(item.trim_ascii(), offset)?);
            offset += item.len() + 1;
        }
        list.sort_unstable();
        list.dedup();
        Ok(Self::List(list))
    }

    /// The index of the last value. The count itself may not fit in a `u64`.
    pub(crate) fn last_index(&self) -> u64 {
        match self {
            Self::Range(first, last) => last.abs_diff(*first),
            Self::List(list) => list.len() as u64 - 1,
        }
    }

    pub(crate) fn at(&self, index: u64) -> i64 {
        match self {
            Self::Range(first, _) => first.wrapping_add_unsigned(index),
            Self::List(list) => list[index as usize],
        }
    }

    pub(crate) fn contains(&self, value: i64) -> bool {
        match self {
            Self::Range(first, last) => (*first..=*last).contains(&value),
            Self::List(list) => list.binary_search(&value).is_ok(),
        }
    }
}
