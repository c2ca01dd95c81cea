//! HTTP/2's frames (RFC 9113), as far as one call to our own daemon needs them. It pads and prioritises nothing.

const PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
/// The largest payload of a frame that every server must accept.
pub(crate) const PAYLOAD_LIMIT: usize = 16_384;
/// The window that we offer. It is larger than any answer, so that the daemon never waits for room.
const WINDOW: u32 = 1 << 30;
const STREAM_WINDOW_SETTING: [u8; 2] = [0, 4];
const CONNECTION: u32 = 0;
const STREAM: u32 = 1;
const CONTINUATION: u8 = 9;

const END_STREAM: u8 = 1;
const ACKNOWLEDGES: u8 = 1;
const END_HEADERS: u8 = 4;

/// A frame's type, with its code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::FromRepr)]
#[repr(u8)]
pub(crate) enum Kind {
    Data = 0,
    Headers = 1,
    Reset = 3,
    Settings = 4,
    Ping = 6,
    GoAway = 7,
    WindowUpdate = 8,
    /// Any type that is ignored. Its code is never sent.
    Other = 255,
}

pub(crate) struct Frame<'f> {
    pub(crate) kind: Kind,
    flags: u8,
    pub(crate) stream: u32,
    pub(crate) payload: &'f [u8],
}

/// All that comes before a request's message.
pub(crate) fn opening(method: &str) -> Vec<u8> {
    let path = ["/longhaul.v1.Longhaul/", method].concat();
    let mut headers = Vec::new();
    for (name, value) in [
        (":method", "POST"),
        (":scheme", "http"),
        (":path", &path),
        ("content-type", "application/grpc"),
        ("te", "trailers"),
    ] {
        // HPACK's simplest form: a literal header that is not indexed. Each length fits in its seven bits.
        headers.push(0);
        for text in [name, value] {
            headers.push(text.len() as u8);
            headers.extend(text.as_bytes());
        }
    }
    let mut bytes = PREFACE.to_vec();
    let settings = [&STREAM_WINDOW_SETTING[..], &WINDOW.to_be_bytes()].concat();
    push(&mut bytes, Kind::Settings, 0, CONNECTION, &settings);
    push(&mut bytes, Kind::WindowUpdate, 0, CONNECTION, &WINDOW.to_be_bytes());
    push(&mut bytes, Kind::Headers, END_HEADERS, STREAM, &headers);
    bytes
}

pub(crate) fn push_data(bytes: &mut Vec<u8>, data: &[u8], is_last: bool) {
    push(bytes, Kind::Data, if is_last { END_STREAM } else { 0 }, STREAM, data);
}

fn push(bytes: &mut Vec<u8>, kind: Kind, flags: u8, stream: u32, payload: &[u8]) {
    bytes.extend(&(payload.len() as u32).to_be_bytes()[1..]);
    bytes.extend([kind as u8, flags]);
    bytes.extend(stream.to_be_bytes());
    bytes.extend(payload);
}

impl<'f> Frame<'f> {
    /// The frame that `bytes` start with, if all of it is there.
    pub(crate) fn split_from(bytes: &mut &'f [u8]) -> Option<Self> {
        let (&[a, b, c, code, flags, stream @ ..], rest) = bytes.split_first_chunk::<9>()?;
        let payload;
        (payload, *bytes) = rest.split_at_checked(u32::from_be_bytes([0, a, b, c]) as usize)?;
        let kind =
            if code == CONTINUATION { Kind::Headers } else { Kind::from_repr(code).unwrap_or(Kind::Other) };
        Some(Self { kind, flags, stream: u32::from_be_bytes(stream), payload })
    }

    pub(crate) fn ends_stream(&self) -> bool {
        matches!(self.kind, Kind::Data | Kind::Headers) && self.flags & END_STREAM != 0
    }

    /// The increment of a window, or the last stream that a leaving server will answer.
    pub(crate) fn number(&self) -> i64 {
        self.payload.first_chunk().map_or(0, |&bytes| u32::from_be_bytes(bytes).into())
    }

    /// The initial window of a stream, if these settings give one.
    pub(crate) fn stream_window(&self) -> Option<i64> {
        let mut settings = self.payload.as_chunks::<6>().0.iter();
        let &[_, _, value @ ..] = settings.rfind(|setting| setting.starts_with(&STREAM_WINDOW_SETTING))?;
        Some(u32::from_be_bytes(value).into())
    }

    /// Appends the acknowledgement of this ping or these settings, unless the frame is an acknowledgement itself.
    pub(crate) fn push_acknowledgement(&self, bytes: &mut Vec<u8>) {
        if self.flags & ACKNOWLEDGES == 0 {
            let payload = if self.kind == Kind::Ping { self.payload } else { &[] };
            push(bytes, self.kind, ACKNOWLEDGES, CONNECTION, payload);
        }
    }
}
