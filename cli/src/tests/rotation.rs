//! Which exports `--keep` removes.

use rstest::rstest;

use crate::files::rotation::{name, outdated};

fn of_day(day: u8) -> String {
    let time = format!("2026-03-{day:02}T02:17:00Z").parse().unwrap();
    name(time, true, true)
}

#[rstest]
#[case::room_for_all(4, 9, &[])]
#[case::the_oldest_go(2, 9, &[2, 3])]
#[case::only_the_new_one(1, 9, &[2, 3, 4])]
#[case::the_clock_went_back(2, 1, &[2, 3])]
fn the_newest_stay(#[case] keep: usize, #[case] today: u8, #[case] removed: &[u8]) {
    assert_eq!(of_day(2), "capi-guard-20260302T021700.000Z.tar.gz.age");
    let others = [
        "capi-guard-20260101T021700.000Z-blocked.tar.gz.age",
        "capi-guard-20260101T021700.000Z.tar.gz.age.keep",
        "capi-guard-20260101T021700.000Z-before-upgrade.tar.gz.age",
        "capi-guard-0.1.0.tar.gz",
        "lost+found",
    ];
    let ours = [4, today, 2, 3].map(of_day);
    let names = [&ours[..], &others.map(str::to_owned)].concat();
    let expected: Vec<String> = removed.iter().copied().map(of_day).collect();
    assert_eq!(
        outdated(names, &of_day(today), keep.try_into().unwrap()),
        expected
    );
}
