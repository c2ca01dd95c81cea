//! Sorted lists of time spans that do not overlap, in milliseconds since 1970. Both ends belong to a span.

use std::ops::Range;

/// A list keeps its newest spans, up to this many. A file that was changed before them counts as someone else's.
const SPAN_LIMIT: usize = 8192;

/// Adds the newest span, merged with any that it overlaps. Returns the merged span, and those that left the list.
pub(crate) fn add(spans: &mut Vec<Range<i64>>, mut span: Range<i64>) -> (Range<i64>, Vec<Range<i64>>) {
    span.start = span.start.min(span.end);
    // After the clock has gone back, spans in the future would claim what the person writes next.
    let ahead = spans.split_off(spans.partition_point(|earlier| earlier.end <= span.end));
    let mut gone = spans.split_off(spans.partition_point(|earlier| earlier.end < span.start));
    span = gone.iter().fold(span, |joined, other| joined.start.min(other.start)..joined.end.max(other.end));
    spans.push(span.clone());
    gone.extend(ahead);
    gone.extend(spans.drain(..spans.len().saturating_sub(SPAN_LIMIT)));
    (span, gone)
}

/// The parts of `span` that none of `others` touches, in order.
pub(crate) fn without(span: Range<i64>, mut others: Vec<Range<i64>>) -> Vec<Range<i64>> {
    others.sort_by_key(|other| other.start);
    let (mut parts, mut start) = (Vec::new(), span.start);
    for other in others.into_iter().filter(|other| other.start <= span.end) {
        if start < other.start {
            parts.push(start..other.start - 1);
        }
        start = start.max(other.end + 1);
    }
    if start <= span.end {
        parts.push(start..span.end);
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_others_overlap_is_cut_out() {
        assert_eq!(without(10..50, vec![40..60, 0..5, 20..25, 22..30]), [10..19, 31..39]);
        assert_eq!(without(10..50, vec![0..9, 51..60]), vec![Range { start: 10, end: 50 }]);
        assert_eq!(without(10..50, vec![0..20, 21..70]), []);
    }
}
