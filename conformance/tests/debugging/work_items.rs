//! Groups with barriers, and the focus on one work-item.

use crate::scene::Scene;
use crate::session::debug;

#[test]
fn stepping_stays_on_one_work_item_across_barriers() {
    for motion in ["next", "step"] {
        debug(&Scene::new("together", 8, 4), |s| {
            s.break_if("share", "get_global_id(0) == 5").enter("run");
            for tag in ["barrier", "after barrier", "second barrier", "after both"] {
                s.enter(motion).at(tag).value("global_id[0]", "5").value("mine", "57");
            }
            s.value("next", "67").value("shared[3]", "77").value("get_local_id(0)", "1").ends_with_sum(336);
        });
    }
}

#[test]
fn stepping_stays_on_one_work_item_across_its_sub_groups_operations() {
    for motion in ["next", "step"] {
        debug(&Scene::new("lanes", 8, 8), |s| {
            s.break_if("reduce", "get_global_id(0) == 5 && turn == 0").enter("run");
            for (tag, sum) in [("shuffle", "22"), ("turn", "29"), ("reduce", "29"), ("shuffle", "116"), ("turn", "123")]
            {
                s.enter(motion).at(tag).value("global_id[0]", "5").value("sum", sum);
            }
            s.enter(motion).at("after lanes").ends_with_sum(4 * 59 + 4 * 123);
        });
    }
}

#[test]
fn waiting_work_items_are_named_threads_with_their_own_locals() {
    debug(&Scene::new("together", 8, 4), |s| {
        s.break_if("after barrier", "id == 0").enter("run").threads().shows("item 0").shows("item 3");
        s.enter("continue").threads().shows("item 4").shows("item 7").hides("item 3");
        s.either(
            "thread apply all -s -q frame apply all -s -q print mine",
            "script print([f.FindVariable('mine').value for t in lldb.process for f in t if f.name == 'together'])",
        );
        s.shows("47").shows("57").shows("67").shows("77");
    });
}

#[test]
fn large_ids_still_tell_threads_apart() {
    for (offset, name) in [("1000000", "1000003,1000000"), ("100000000", "local 3,0")] {
        let mut scene = Scene::new("together", 4, 4);
        scene.arguments.push(offset.into());
        debug(&scene, |s| _ = s.break_at("together").enter("run").threads().shows(name));
    }
}

#[test]
fn a_focus_is_the_only_work_item_that_stops() {
    debug(&Scene::new("plain", 10_000_000, 64).with("CLIFT_FOCUS", "9000000"), |s| {
        s.enter("b plain").break_at("twice").enter("run").at("plain").value("global_id[0]", "9000000");
        s.enter("continue").at("twice").value("value", "9000000").ends_with_sum(100_000_200_000_000);
    });
    debug(&Scene::new("together", 12, 4).with("CLIFT_FOCUS", "6,0,0"), |s| {
        s.break_at("barrier").break_at("after barrier").enter("run").value("mine", "67");
        s.enter("next").at("after barrier").value("shared[3]", "77").ends_with_sum(744);
    });
}

#[test]
fn one_breakpoint_stops_in_whichever_kernel_runs_next() {
    for kernel in ["plain", "together"] {
        debug(&Scene::new(kernel, 4, 4), |s| {
            s.break_at("enqueue").enter("run").enter("tbreak clift_kernel").enter("continue").at(kernel).shows(kernel);
            s.value("n", "7").value("global_id[0]", "0");
        });
    }
}
