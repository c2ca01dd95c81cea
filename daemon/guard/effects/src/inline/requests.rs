//! The library calls that use the network.

use super::Script;
use super::calls::Call;
use super::symbolic::Symbolic;
use crate::reader::Role;
use crate::value::{HOLE, Value};
use crate::{Effect, HostName, WriteMode, destruction, exposure, host_of};

const HTTP_LIBRARIES: [&str; 10] =
    ["requests", "httpx", "urllib", "axios", "http", "aiohttp", "session", "got", "ky", "superagent"];

impl Script<'_, '_, '_> {
    pub(super) fn network_call(&mut self, call: &Call) -> Option<Symbolic> {
        let is_called_directly = ["axios", "got", "ky", "node-fetch"].contains(&&*call.name);
        let function = if is_called_directly { "fetch" } else { &call.function };
        let names_method = function == "request" && call.positional.len() > 1 && self.is_python();
        let address = self.setting(call, "url").filter(|_| !call.at(0).has_text() || names_method);
        let address = address.unwrap_or_else(|| call.at(usize::from(names_method)));
        let is_address =
            address.values.iter().any(|value| value.text.starts_with("http") && value.text.contains("://"));
        let is_library =
            HTTP_LIBRARIES.iter().any(|library| call.owner.split(['.', '(']).next() == Some(library))
                || call.owner == "https";
        let body = ["data", "json", "body"].into_iter().find_map(|name| self.setting(call, name));
        let (method, body) = match function {
            "post" | "put" | "patch" if is_address || is_library => {
                (function.to_owned(), body.or(Some(call.at(1))))
            }
            "get" | "delete" if is_address || is_library && call.owner != "session" => {
                (function.to_owned(), None)
            }
            "request" if !is_address && !is_library => return None,
            "fetch" if call.is_method && !is_address => return None,
            "fetch" | "request" | "urlopen" | "urlretrieve" | "Request" => {
                let method = if names_method { Some(call.at(0)) } else { self.setting(call, "method") };
                let takes_body_second = ["urlopen", "Request"].contains(&function) && self.is_python();
                let body = body.or(call.positional.get(1).filter(|_| takes_body_second).cloned());
                let usual = if body.is_some() { "post" } else { "get" };
                (method.map_or(usual.to_owned(), |method| method.text().text), body)
            }
            _ => return None,
        };
        let answer = self.request(call, &method, &address, body);
        if function == "urlretrieve" {
            self.write(&call.at(1), WriteMode::Replace, &Symbolic::of(answer.clone()));
        }
        self.call_back(call);
        Some(if function == "Request" { address } else { Symbolic::of(answer) })
    }

    /// Notes the effects of one request, and returns its answer.
    fn request(&mut self, call: &Call, method: &str, address: &Symbolic, body: Option<Symbolic>) -> Value {
        let unnamed = call.named.iter().filter(|(key, _)| key != "headers").map(|(_, val)| val);
        let data = self.data(call.positional.iter().chain(unnamed));

        let text = match &body {
            Some(body) if body.has_text() => body.text().text,
            Some(body) => self.as_json(body).text().text,
            None => String::new(),
        };
        let mut pieces =
            Vec::from_iter(body.iter().map(|body| (self.data([body]).with_text(text.clone()), Role::Posted)));
        for (name, role) in
            [("params", Role::Parameter), ("headers", Role::Authorization), ("auth", Role::Authorization)]
        {
            pieces.extend(self.setting(call, name).map(|setting| (self.data([&setting]), role)));
        }
        let mut answer = Value::unknown();
        for address in address.texts() {
            if self.is_stored() && host_of(&address.text) == HostName::Unknown {
                continue;
            }
            if body.is_some() || data.has_local_data() {
                self.process.emit(Effect::Send { host: host_of(&address.text), from: data.origins() });
            }
            self.process.reader.disclose_in_address(&address);
            for (piece, role) in &pieces {
                self.process.reader.disclose(host_of(&address.text), piece, *role);
            }
            answer.absorb(&self.process.reader.fetch(&address.text));
            // A client that was given its host earlier takes only a path.
            if address.text.contains("://") || address.text.starts_with(HOLE) {
                if let Some(thing) = exposure::by_request(method, &address.text, &text) {
                    self.process.exposes(thing);
                }
                self.destroys(destruction::in_request(&method.to_uppercase(), &address.text, &text));
            }
        }
        answer
    }
}
