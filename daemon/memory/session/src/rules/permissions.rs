//! What the person's latest message told the agent to do, such as "push it now". Each is good for one success.

use longhaul_record::TypedPermission;
use longhaul_rules::Matcher;
use longhaul_verdict::Permission;

use super::Rules;

/// One message gives at most this many permissions.
const PERMISSION_LIMIT: usize = 64;

impl Rules {
    /// Adds the permissions of the message `event`. Saying one twice in a message gives it once.
    pub(crate) fn permit(&mut self, matchers: Vec<Matcher>, event: i64) {
        for matcher in matchers.into_iter().take(PERMISSION_LIMIT) {
            if self.book.permissions.iter().all(|known| known.matcher != matcher) {
                self.book_mut().permissions.push(TypedPermission { matcher, since: event, held_by: None });
            }
        }
    }

    /// Ends every permission, as each new message of the person's does.
    pub(crate) fn clear_permissions(&mut self) {
        if !self.book.permissions.is_empty() {
            self.book_mut().permissions.clear();
        }
    }

    /// The permissions that no open call is using.
    pub(crate) fn free_permissions(&self) -> Vec<Permission> {
        let free = self.book.permissions.iter().filter(|permission| permission.held_by.is_none());
        free.map(|permission| Permission { matcher: permission.matcher.clone(), since: permission.since })
            .collect()
    }

    /// Reserves permissions for the call with this fingerprint. `positions` count among the free ones.
    pub(crate) fn hold_permissions(&mut self, positions: &[usize], call: &str) {
        if positions.is_empty() {
            return;
        }
        let free = self.book_mut().permissions.iter_mut().filter(|permission| permission.held_by.is_none());
        for (position, permission) in free.enumerate() {
            if positions.contains(&position) {
                permission.held_by = Some(call.to_owned());
            }
        }
    }

    /// Ends the permissions that the call held if it has succeeded, and otherwise frees them for another try.
    pub(crate) fn release_permissions(&mut self, call: &str, has_succeeded: bool) {
        let is_held = |permission: &TypedPermission| permission.held_by.as_deref() == Some(call);
        if !self.book.permissions.iter().any(is_held) {
            return;
        }
        let permissions = &mut self.book_mut().permissions;
        if has_succeeded {
            permissions.retain(|permission| !is_held(permission));
        }
        for permission in permissions.iter_mut().filter(|permission| is_held(permission)) {
            permission.held_by = None;
        }
    }
}
