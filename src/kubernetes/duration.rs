//! Durations as Go writes them, which v1beta1 has where v1beta2 has seconds.

/// The seconds in a duration of whole hours, minutes and seconds, such as `1h30m0s`.
pub fn seconds(duration: &str) -> Option<u64> {
    duration
        .split_inclusive(['h', 'm', 's'])
        .try_fold(0_u64, |sum, part| {
            let (number, unit) = part.split_at_checked(part.len() - 1)?;
            let (_, length) = [("h", 3600), ("m", 60), ("s", 1)]
                .into_iter()
                .find(|(name, _)| *name == unit)?;
            sum.checked_add(number.parse::<u64>().ok()?.checked_mul(length)?)
        })
}
