//! Ways of writing that packaged programs use, and that must not keep a kernel from the best code.

use conformance::Context;

use crate::in_every_form;

/// A password cracker's loop: groups of one, and an atomic with a private volatile operand when it finds a match.
#[test]
fn a_search_with_a_private_volatile_is_vectorised() {
    let log = in_every_form(|| {
        let source = "kernel void search(global uint *found, uint rounds, uint wanted) {
            for (uint round = 0; round < rounds; round++) {
                uint hash = get_global_id(0) * rounds + round;
                for (int step = 0; step < 8; step++) hash = rotate(hash * 5, 7u) ^ 0x9e3779b9;
                if (hash == wanted) {
                    volatile const uint one = 1;
                    if (atomic_add(found, one) == 0) { found[1] = get_global_id(0); found[2] = round; }
                }
            }
        }";
        let wanted = (0..8).fold(77 * 50 + 31, |hash: u32, _| hash.wrapping_mul(5).rotate_left(7) ^ 0x9e37_79b9);
        let context = Context::new();
        let found = context.zeros::<u32>(3);
        context.run(&context.kernel(source, ""), &[&found, &50u32, &wanted], &[256], Some(&[1]));
        assert_eq!(found.read(), [1, 77, 31]);
    });
    if let Some(log) = log {
        assert!(log.contains("remark: vectorised"), "{log}");
    }
}
