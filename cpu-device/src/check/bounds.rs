//! Judges an access that has failed the inline test, and finds it somewhere harmless to go if it is bad.

use kernel_ir::checks::abi::{Bounds, Touch, object};

use super::Check;
use super::hooks::{Caller, Complaint};
use super::report::Kind;

/// A pointer with no object that is this close to null has come from null.
const NULL_REACH: u64 = 1 << 16;

impl Caller<'_> {
    /// Gives the address to access, and leaves that of its marks in the group's header.
    pub fn fault(&mut self, touch: Touch, address: u64, bounds: Bounds) -> u64 {
        let bounds = self.group.escaped.across_seam(address, bounds).unwrap_or(bounds);
        let (has_size, bytes) = (bounds.size != 0, u64::from(touch.bytes));
        let is_null = match bounds.object {
            object::NONE => true,
            _ => !has_size && (address == bounds.offset || address.wrapping_add(NULL_REACH) < 2 * NULL_REACH),
        };
        let is_unbounded = !has_size && bounds.object & object::GLOBAL != 0;
        let right = if touch.usage.writes() { object::NO_WRITING } else { object::NO_READING };
        let (kind, is_skipped) = match () {
            () if is_null => (Some(Kind::NullPointer), true),
            () if !is_unbounded && bounds.offset.saturating_add(bytes) > bounds.size => (Some(Kind::OutOfBounds), true),
            () if bounds.object & right != 0 => (Some(Kind::ForbiddenAccess), touch.usage.writes()),
            // A misaligned atomic would trap on some processors.
            () if !address.is_multiple_of(touch.align.max(1).into()) => {
                (Some(Kind::Misaligned), touch.usage.is_atomic())
            }
            () => (None, false),
        };
        if let Some(kind) = kind.filter(|_| self.group.launch().checks.has(Check::Bounds)) {
            let (object, other_place) = (bounds.object, 0);
            self.report(kind, || Complaint { message: self.describe_fault(kind, touch, bounds), object, other_place });
        }
        let [zeros, clean_marks] = self.group.scratch.each_mut().map(|scratch| {
            scratch.clear();
            scratch.resize(touch.bytes as usize + 8, 0);
            scratch.as_mut_ptr().expose_provenance().next_multiple_of(8) as u64
        });
        self.group.header.fault_marks = if is_skipped || !has_size { clean_marks } else { bounds.marks };
        if is_skipped { zeros } else { address }
    }

    fn describe_fault(&self, kind: Kind, touch: Touch, Bounds { offset, size, object, .. }: Bounds) -> String {
        let access =
            format!("{} of {} byte{}", touch.usage.name(), touch.bytes, if touch.bytes == 1 { "" } else { "s" });
        let (name, offset) = (self.group.describe_object(object), offset as i64);
        match kind {
            Kind::NullPointer if self.group.named(object).is_some() => {
                format!("{access} through {name}, which is NULL")
            }
            Kind::NullPointer => format!("{access} through a pointer that is NULL or was never set"),
            Kind::Misaligned => format!("{access} at byte {offset} of {name} is not aligned to {} bytes", touch.align),
            Kind::ForbiddenAccess if touch.usage.writes() => format!("{access} to {name}, which is read-only"),
            Kind::ForbiddenAccess => format!("{access} from {name}, which is write-only"),
            _ => {
                let element = self.group.element_bytes(object, touch.bytes);
                // A wide access may start inside, and it is the first element outside that matters.
                let index = if offset < 0 { offset } else { offset.max(size as i64) }.div_euclid(element);
                let length = size as i64 / element;
                format!("{access} at index {index} of {name}, whose length is {length} (byte {offset} of {size})")
            }
        }
    }
}
