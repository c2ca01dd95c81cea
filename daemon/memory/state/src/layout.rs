//! Shares a fixed room among sections. Lengths are in UTF-16 units, which is how hosts count.

pub(crate) fn length(text: &str) -> usize {
    text.encode_utf16().count()
}

pub(crate) struct Section {
    title: &'static str,
    /// Most wanted first.
    lines: Vec<String>,
    /// How many lines it gets before any section gets more.
    floor: usize,
    /// Its share of the room that is then left.
    weight: usize,
    /// For a list of short items, the words that lead the one line that they share.
    lead: Option<&'static str>,
    shown: usize,
    used: usize,
}

/// The room for saying that lines were left out.
const MORE_LENGTH: usize = 18;

impl Section {
    /// Neighbours with the same title share it.
    pub(crate) fn new(title: &'static str, lines: Vec<String>, floor: usize, weight: usize) -> Self {
        Self { title, lines, floor, weight, lead: None, shown: 0, used: 0 }
    }

    pub(crate) fn whole(title: &'static str, lines: Vec<String>) -> Self {
        Self::new(title, lines, usize::MAX, 1)
    }

    pub(crate) fn on_one_line(self, lead: &'static str) -> Self {
        Self { lead: Some(lead), ..self }
    }

    fn cost_of_next(&self) -> Option<usize> {
        let opening = length(self.title)
            + 5
            + self.lead.map_or(0, length)
            + MORE_LENGTH * usize::from(self.lines.len() > 1);
        Some(length(self.lines.get(self.shown)?) + 3 + if self.shown == 0 { opening } else { 0 })
    }

    /// Shows its next line, if there is room.
    fn grow(&mut self, room: &mut usize) -> bool {
        let Some(cost) = self.cost_of_next().filter(|cost| cost <= room) else { return false };
        *room -= cost;
        self.used += cost;
        self.shown += 1;
        true
    }

    fn body(&self) -> String {
        let more =
            (self.shown < self.lines.len()).then(|| format!("and {} more", self.lines.len() - self.shown));
        let lines: Vec<_> = self.lines[..self.shown].iter().chain(&more).map(String::as_str).collect();
        match self.lead {
            Some(lead) => format!("- {lead}{}\n", lines.join(", ")),
            None => lines.iter().map(|line| format!("- {line}\n")).collect(),
        }
    }
}

pub(crate) fn lay_out(mut sections: Vec<Section>, mut room: usize) -> String {
    // Each section's first line comes before any second one, so that a tight state still has every part.
    for most in [1, usize::MAX] {
        for section in &mut sections {
            while section.shown < section.floor.min(most) && section.grow(&mut room) {}
        }
    }
    loop {
        let growing =
            sections.iter_mut().filter(|section| section.cost_of_next().is_some_and(|cost| cost <= room));
        let Some(neediest) = growing.min_by_key(|section| section.used / section.weight) else { break };
        neediest.grow(&mut room);
    }
    let (mut text, mut last_title) = (String::new(), "");
    for section in sections.iter().filter(|section| section.shown > 0) {
        if std::mem::replace(&mut last_title, section.title) != section.title {
            text += &format!("\n## {}\n", section.title);
        }
        text += &section.body();
    }
    text
}
