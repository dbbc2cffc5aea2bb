//! Checks that all of a group's work-items meet at the same barriers in the same order. The kernel's end is one too.

use std::collections::VecDeque;

use super::Check;
use super::hooks::{Caller, Complaint};
use super::report::Kind;

/// The meetings that some work-items have reached and others have not.
#[derive(Default)]
pub(super) struct Meetings {
    open: VecDeque<Meeting>,
    closed: u64,
    /// After one divergence, all that follows is out of step.
    has_diverged: bool,
}

/// As the first work-item to arrive saw it.
#[derive(Clone, Copy)]
struct Meeting {
    item: u64,
    place: u64,
    /// A digest of the calls that led there.
    route: u64,
    agreed: u64,
    arrivals: u64,
}

impl Meetings {
    pub fn clear(&mut self) {
        self.open.clear();
        (self.closed, self.has_diverged) = (0, false);
    }
}

/// Bit 0 of `fences` orders local memory, and bit 1 global memory.
fn fenced(fences: u64) -> impl Iterator<Item = usize> {
    (0..2).filter(move |bit| fences >> bit & 1 == 1)
}

impl Caller<'_> {
    /// `present` has a bit for each lane that is here.
    pub fn meet_sub_group(&mut self, fences: u64, present: u64, size: u64) {
        for memory in fenced(fences) {
            self.item.sub_group_epochs[memory] = self.item.sub_group_epochs[memory].saturating_add(1);
        }
        let first = self.item.number / size * size;
        let absent = first + u64::from(present.trailing_ones());
        if absent < self.group.items.min(first + size) && self.group.launch().checks.has(Check::Barriers) {
            self.report(Kind::BarrierDivergence, || Complaint {
                message: format!(
                    "a sub-group's barrier or operation is not reached together: {} is not there",
                    self.group.describe_item(self.group.number, absent)
                ),
                ..Complaint::default()
            });
        }
    }

    pub fn meet(&mut self, fences: u64, agreed: u64) {
        for memory in fenced(fences) {
            self.item.epochs[memory] = self.item.epochs[memory].saturating_add(1);
            self.item.sub_group_epochs[memory] = 0;
        }
        if !self.group.launch().checks.has(Check::Barriers) || self.group.meetings.has_diverged {
            return;
        }
        let route = self.stack().fold(0u64, |route, place| route.rotate_left(21) ^ place);
        let own = Meeting { item: self.item.number, place: self.place, route, agreed, arrivals: 0 };
        let meetings = &mut self.group.meetings;
        let at = (self.item.meetings - meetings.closed) as usize;
        self.item.meetings += 1;
        if at == meetings.open.len() {
            meetings.open.push_back(own);
        }
        let first = &mut meetings.open[at];
        first.arrivals += 1;
        if (first.route, first.agreed) != (route, agreed) {
            let first = *first;
            meetings.has_diverged = true;
            self.diverge(first, own);
        } else if first.arrivals == self.group.items {
            meetings.open.pop_front();
            meetings.closed += 1;
        }
    }

    fn diverge(&mut self, first: Meeting, own: Meeting) {
        // A work-item that has returned has no place to show, so the report is about the one that waits.
        let (waiting, other) = if own.place == 0 { (first, own) } else { (own, first) };
        let what = match () {
            () if other.place == 0 => "has ended the kernel instead",
            () if other.route == waiting.route => "has given it other arguments",
            () => "waits at another",
        };
        let message = format!(
            "a barrier or group operation is not reached together: {} {what}",
            self.group.describe_item(self.group.number, other.item)
        );
        (self.place, self.item.number) = (waiting.place, waiting.item);
        self.has_stack = own.place != 0;
        self.report(Kind::BarrierDivergence, || Complaint {
            message,
            other_place: other.place,
            ..Complaint::default()
        });
        self.item.number = own.item;
    }
}
